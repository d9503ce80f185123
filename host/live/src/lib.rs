//! The page that shows an apply while it runs, served on loopback.
//!
//! The run only puts news in a queue. A thread of this crate keeps the record and talks to browsers, each
//! of which reads that record at its own pace. No input or output of a node enters it.
//!
//! The page's source is in `web-demo/live`, and `cargo xtask live` builds it into `embedded`. The tests are
//! `tests/e2e/live` and `web-demo/tests/live.test.js`.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod audience;
mod frame;
mod graph;
mod http;
mod listener;
mod news;
mod record;
mod thread;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use gabion_engine::Problem;
use gabion_engine::apply::{Event, Report};
use gabion_engine::plan::Plan;
use gabion_lang::program::Program;
use gabion_state::Address;

use self::audience::Audience;
use self::news::{Ending, News, Outline};
use self::thread::Thread;

/// One page, for all the rounds of a run. Only [`Self::close`] ever waits for a browser.
pub struct Page {
    url: String,
    audience: Arc<Audience>,
    thread: Thread,
}

impl Page {
    /// Listens on a free port of 127.0.0.1.
    pub fn serve() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let (secret, audience) = (hex::encode(secret), Arc::new(Audience::default()));
        let url = format!("http://{}/{secret}/", listener.local_addr()?);
        Ok(Self { url, thread: Thread::start(listener, secret, audience.clone())?, audience })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Opens a round, whose plan may still need approval.
    pub fn plan(&self, plan: &Plan, program: &Program) {
        self.thread.tell(News::Plan(Box::new(Outline::of(plan, program))));
    }

    pub fn start(&self) {
        self.thread.tell(News::Start(jiff::Timestamp::now()));
    }

    pub fn event(&self, event: &Event) {
        self.thread.tell(News::Event(event.clone()));
    }

    /// `text` must have its secrets masked.
    pub fn log(&self, address: Option<&Address>, text: &str) {
        self.thread.tell(News::Log(address.cloned(), text.to_owned()));
    }

    /// Says that no more steps will start.
    pub fn stop(&self) {
        self.thread.tell(News::Stop);
    }

    /// Ends a round.
    pub fn report(&self, report: &Report) {
        self.thread.tell(News::Ending(Ending::of_report(report)));
    }

    /// Ends a round whose plan failed, or was not approved.
    pub fn refuse(&self, problems: &[Problem]) {
        self.thread.tell(News::Ending(Ending::of_refusal(problems)));
    }

    /// Says that no round follows. The page is still served.
    pub fn end(&self) {
        self.thread.tell(News::End);
    }

    /// Whether a browser has the page open, or has been sent the end.
    pub fn is_watched(&self) -> bool {
        self.audience.is_present()
    }

    /// Waits until some browser has been sent all, up to the [end](Self::end).
    pub async fn seen(&self) {
        self.audience.has_seen_end.cancelled().await;
    }

    /// Gives the browsers that are there a moment to take the rest. With none, it returns at once.
    pub fn close(self) {
        self.end();
        self.thread.finish();
    }
}
