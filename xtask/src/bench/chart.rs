//! Draws the comparisons with peers as bars, in SVG.

use std::fmt::{self, Write};

use super::figure::rounded;
use super::summary::Comparison;

const WIDTH: usize = 800;
const MARGIN: usize = 20;
const LINE: usize = 22;
const GAP: usize = 12;
const BARS_LEFT: usize = 275;
const LONGEST_BAR: f64 = 370.0;

/// It paints its own background, since a page's theme need not be the browser's.
const STYLE: &str = "
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 }
.note { fill: #59636e }
.card { fill: #ffffff; stroke: #d1d9e0 }
.ours { fill: #0969da }
.theirs { fill: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  .note { fill: #9198a1 }
  .card { fill: #0d1117; stroke: #3d444d }
  .ours { fill: #4493f8 }
  .theirs { fill: #656c76 }
}";
const NOTE: &str =
    "Shorter is better. Each group has its own linear scale. × is the peer's figure over Gabion's.";

pub(super) fn draw(comparisons: &[Comparison]) -> Result<String, fmt::Error> {
    let (mut body, mut y) = (String::new(), GAP);
    for group in comparisons.chunk_by(|a, b| a.work == b.work && a.figure.name == b.figure.name) {
        let Comparison { work, figure, ours, .. } = &group[0];
        y += LINE;
        writeln!(
            body,
            r#"<text class="title" x="{MARGIN}" y="{y}">{work} <tspan class="note">· {}</tspan></text>"#,
            figure.name
        )?;
        let longest = group.iter().map(|it| it.theirs).fold(*ours, f64::max);
        let mut bar = |class: &str, name: &str, value: f64, remark: &str| {
            y += LINE;
            let (top, length) = (y - 12, (value / longest * LONGEST_BAR).max(1.0));
            let (end, value) = (BARS_LEFT as f64 + length + 8.0, figure.show(value));
            writeln!(
                body,
                r#"<text x="{MARGIN}" y="{y}">{name}</text>
<rect class="{class}" x="{BARS_LEFT}" y="{top}" width="{length:.1}" height="15"/>
<text x="{end:.1}" y="{y}">{value}<tspan class="title" dx="10">{remark}</tspan></text>"#
            )
        };
        bar("ours", "Gabion", *ours, "")?;
        for it in group {
            bar("theirs", &it.peer, it.theirs, &format!("{}×", rounded(it.ratio())))?;
        }
        y += GAP;
    }
    let (note, height) = (y + LINE, y + LINE + MARGIN);
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">
<title>Gabion beside its peers</title>
<style>{STYLE}
</style>
<rect class="card" x="0.5" y="0.5" width="{}" height="{}" rx="6"/>
{body}<text class="note" x="{MARGIN}" y="{note}">{NOTE}</text>
</svg>
"#,
        WIDTH - 1,
        height - 1
    ))
}
