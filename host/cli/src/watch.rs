//! `--ui`: when the page starts, what it hears of, and how long it stays.

use std::cell::{Cell, RefCell};
use std::env;
use std::rc::Rc;
use std::time::Duration;

use gabion_driver::host::Observer;
use gabion_driver::{Error, Planned, Result};
use gabion_engine::Problem;
use gabion_engine::apply::{ApplyError, Report};
use gabion_lang::LibraryPath;
use gabion_live::Page;
use gabion_state::Address;

use super::signals::Signals;
use super::terminal::Terminal;

/// How long a person has to open the page of an apply that is over.
const PATIENCE: Duration = Duration::from_secs(60);

/// Until it is shown a plan, it only passes on to the terminal what it observes.
pub(super) struct Watch {
    terminal: Rc<Terminal>,
    page: RefCell<Option<Page>>,
    /// Whether a step has run, and nobody has asked to stop.
    is_worth_waiting: Cell<bool>,
}

impl Watch {
    pub(super) fn new(terminal: Rc<Terminal>) -> Self {
        Self { terminal, page: RefCell::default(), is_worth_waiting: Cell::default() }
    }

    /// The first plan with a change starts the page. Its address so comes after the plan's text, where it stays in sight.
    pub(super) fn show(&self, planned: &Planned) -> Result<()> {
        let is_first = self.page.borrow().is_none();
        if is_first && planned.plan().has_changes() {
            let refusal = |it| Error::new("gabion.start", format!("cannot serve the page: {it}"));
            self.page.replace(Some(Page::serve().map_err(refusal)?));
        }
        self.tell(|page| {
            page.plan(planned.plan(), planned.program());
            if is_first {
                self.terminal.note(&format!("Watch at {}", page.url()));
            }
        });
        Ok(())
    }

    pub(super) fn tell(&self, news: impl FnOnce(&Page)) {
        self.page.borrow().as_ref().map(news);
    }

    pub(super) fn report(&self, report: &Report) {
        self.is_worth_waiting.update(|so_far| match &report.outcome {
            Ok(_) => so_far || report.succeeded > 0,
            Err(ApplyError::Setup(_)) => so_far,
            Err(ApplyError::Interrupted(_)) => false,
            Err(_) => true,
        });
        self.tell(|page| page.report(report));
    }

    /// Ends the page of a run that is over, and holds no lock. A person who has not opened it yet gets time to.
    pub(super) async fn finish(&self) {
        let Some(page) = self.page.take() else { return };
        page.end();
        self.terminal.flush();
        // Some CI systems give their jobs a terminal.
        let is_attended = self.terminal.can_ask()
            && self.terminal.results_are_seen()
            && env::var_os("CI").is_none();
        if is_attended
            && self.is_worth_waiting.get()
            && !page.is_watched()
            && let Ok(mut signals) = Signals::catch()
        {
            let (url, seconds) = (page.url(), PATIENCE.as_secs());
            self.terminal.note(&format!(
                "Waiting up to {seconds}s for you to open {url} (Ctrl-C leaves now)"
            ));
            tokio::select! {
                () = page.seen() => {}
                () = tokio::time::sleep(PATIENCE) => {}
                _ = signals.next() => {}
            }
        }
        page.close();
    }

    /// For a program that is about to exit.
    pub(super) fn close(&self) {
        self.page.take().into_iter().for_each(Page::close);
    }
}

impl Observer for Watch {
    fn notice(&self, message: &str) {
        self.terminal.notice(message);
        self.tell(|page| page.log(None, message));
    }

    fn warn(&self, warnings: &[Problem]) {
        self.terminal.warn(warnings);
    }

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.terminal.provider_log(library, address, text);
        self.tell(|page| page.log(address, text));
    }
}
