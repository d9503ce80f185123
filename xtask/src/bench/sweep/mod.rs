//! Times every way in which users call Gabion, on a small input and on a large one.

mod commands;
mod library;
mod routes;

use anyhow::Result;

use super::figure::{WALL, rounded};
use super::project::{Project, Tool};
use super::{Suite, measure, table};

/// In sites, each of which is a call of a composite with ten objects.
const SIZES: [usize; 2] = [1, 500];
const OBJECTS_PER_SITE: usize = 10;
const PAGES_PER_SITE: usize = OBJECTS_PER_SITE - 1;

const LIBRARY: &str = "site: resource {
  inputs: { name: { type: string }, pages: { type: map(string) }, token: { type: string } }
  imports: { std: 'gabion:std' }
  resources: {
    id: std.random-id { byte-length: 8 }
    page: std.fs-file {
      @for-each: input.pages
      path: $'out/{{ input.name }}/{{ @each.key }}.json'
      content: @core.to-json({ site: resource.id.hex, title: @each.value, token: input.token })
      create-directory: true
    }
  }
  outputs: { id: { value: resource.id.hex } }
}";
const INPUTS: &str = "factory: { name: 'bench', inputs: { token: 'not-a-real-token' } }";

/// What each call took in one life of a stack, in seconds and in order.
type Laps = Vec<(String, f64)>;

pub(super) fn run(suite: &Suite) -> Result<()> {
    let baseline = suite.baseline.as_ref();
    compare(suite, "Commands", baseline, commands::time)?;
    compare(suite, "The server's routes", baseline, routes::time)?;
    let program = library::build(suite)?;
    compare(suite, "The Rust library", None, |gabion, sites, _| {
        library::time(&program, gabion, sites)
    })
}

fn compare(
    suite: &Suite,
    title: &str,
    baseline: Option<&Tool>,
    time: impl Fn(&Tool, usize, bool) -> Result<Laps>,
) -> Result<()> {
    let lives = |gabion, sites, is_baseline| {
        measure::repeat(suite.runs, || time(gabion, sites, is_baseline))
    };
    let (small, large) =
        (lives(&suite.gabion, SIZES[0], false)?, lives(&suite.gabion, SIZES[1], false)?);
    let before = baseline.map(|it| lives(it, SIZES[1], true)).transpose()?.unwrap_or_default();
    let median = |lives: &[Laps], call: &str| {
        let samples = Vec::from_iter(lives.iter().flatten().filter(|it| it.0 == call));
        (!samples.is_empty()).then(|| measure::median(samples.iter().map(|it| it.1)))
    };

    table::title(title);
    let [few, many] =
        SIZES.map(|sites| format!("{} objects", table::count(sites * OBJECTS_PER_SITE)));
    table::head(&["Call"], &[&few, &many, "The baseline on as many", "Ratio"]);
    for (call, _) in &small[0] {
        let times = [&small, &large, &before].map(|lives| median(lives, call));
        let ratio = times[2].zip(times[1]).map(|(theirs, ours)| rounded(theirs / ours));
        let cells = times.map(|it| it.map(|seconds| WALL.show(seconds))).into_iter().chain([ratio]);
        table::row(&Vec::from_iter(
            [call.clone()].into_iter().chain(cells.map(Option::unwrap_or_default)),
        ));
    }
    Ok(())
}

fn factory(sites: usize) -> String {
    let site = |number: usize| {
        format!(
            "    site-{number}: web.site {{ name: 'site-{number}', pages: local.pages, token: input.token }}\n"
        )
    };
    let ids = (0..sites).map(|number| format!("resource.site-{number}.id,\n"));
    format!(
        "factory: {{
  inputs: {{ token: {{ type: string, @sensitive: true }} }}
  imports: {{ web: './web' }}
  locals: {{ pages: {{ for n in @core.range({PAGES_PER_SITE}): $'p{{{{ n }}}}' => $'Page {{{{ n }}}}' }} }}
  resources: {{\n{}  }}
  outputs: {{ first: {{ value: resource.site-0.id }}, all: {{ value: [{}] }} }}\n}}\n",
        (0..sites).map(site).collect::<String>(),
        ids.collect::<String>(),
    )
}

fn project(gabion: &Tool, sites: usize) -> Result<Project<'_>> {
    let stack = format!(
        "stack: {{
           {INPUTS}
           grants: {{ 'gabion:std': {{ write: ['out'] }} }}
           state: local {{ path: 'state' }}
           encryption: key-file {{}}
         }}"
    );
    gabion.project(&[
        ("factory.ub", &factory(sites)),
        ("web/library.ub", LIBRARY),
        ("bench.ub", &stack),
    ])
}
