//! Bounds the connections, so that nobody who finds the port can use up the apply's file handles.

use std::io;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::{IncomingStream, Listener};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MOST_CONNECTIONS: usize = 32;

pub(crate) struct Bounded {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

/// As a connection's information, it lives as long as the connection does.
#[derive(Debug, Clone, Default)]
pub(crate) struct Place {
    _permit: Option<Arc<OwnedSemaphorePermit>>,
}

impl Bounded {
    pub(crate) fn new(listener: std::net::TcpListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        Ok(Self { listener: TcpListener::from_std(listener)?, places })
    }
}

impl Listener for Bounded {
    type Io = TcpStream;
    type Addr = Place;

    async fn accept(&mut self) -> (TcpStream, Place) {
        let permit = self.places.clone().acquire_owned().await;
        let (stream, _) = Listener::accept(&mut self.listener).await;
        // The last frame must not wait for an acknowledgement.
        _ = stream.set_nodelay(true);
        (stream, Place { _permit: permit.ok().map(Arc::new) })
    }

    fn local_addr(&self) -> io::Result<Place> {
        Ok(Place::default())
    }
}

impl Connected<IncomingStream<'_, Bounded>> for Place {
    fn connect_info(stream: IncomingStream<'_, Bounded>) -> Self {
        stream.remote_addr().clone()
    }
}
