//! What a refresh found.

use gabion_engine::plan::Refreshed;

use super::text::{Page, count};

pub fn text(refreshed: &Refreshed) -> String {
    let Refreshed { found, drifted, removed, .. } = refreshed;
    let mut page = Page::default();
    for address in drifted {
        page.line(2, format_args!("~ {address}  (changed outside; the next plan repairs it)"));
    }
    for address in removed {
        page.line(2, format_args!("! {address}  (no longer present)"));
    }
    page.line(
        0,
        format_args!(
            "Refreshed {}; removed {} from state.",
            count(*found, "object"),
            removed.len()
        ),
    );
    page.finish()
}
