//! The results as SVG: for each row, a bar of speed and a bar of memory.

use crate::race::Row;
use crate::tables::{share_text, speed_text};

const WIDTH: f64 = 900.0;
const MARGIN: f64 = 16.0;
const LINE: f64 = 18.0;
const BAR: f64 = 12.0;
/// Where the rows start.
const TOP: f64 = 84.0;
/// Where the names of the inputs end.
const INPUTS_END: f64 = 366.0;

/// The chart brings its own background, since an image cannot know the colour of the page around it.
const STYLE: &str = "\
text { font: 12px sans-serif; fill: #1f2328 }
.title { font-weight: bold } .faint { fill: #59636e } .end { text-anchor: end } .tick { text-anchor: middle }
.card { fill: #fff; stroke: #d1d9e0 } line { stroke: #e4e8ec } line.even { stroke: #59636e }
.speed { fill: #0969da } .memory { fill: #1a7f37 } .worse { fill: #cf222e }";

/// A column of bars.
struct Panel {
    title: &'static str,
    class: &'static str,
    left: f64,
    width: f64,
    ticks: &'static [f64],
    /// How far along a ratio lies, from 0 to 1.
    scale: fn(f64) -> f64,
    ratio: fn(&Row) -> Option<f64>,
    is_worse: fn(f64) -> bool,
    text: fn(f64) -> String,
}

const PANELS: [Panel; 2] = [
    Panel {
        title: "Times faster than LLVM (log scale)",
        class: "speed",
        left: 380.0,
        width: 270.0,
        ticks: &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0],
        scale: |speed| speed.log(100.0),
        ratio: |row| row.ours.speed_beside(&row.theirs),
        is_worse: |speed| speed < 1.0,
        text: speed_text,
    },
    Panel {
        title: "Share of LLVM's memory",
        class: "memory",
        left: 710.0,
        width: 140.0,
        ticks: &[0.0, 0.25, 0.5, 1.0],
        scale: |share| share,
        ratio: |row| row.ours.memory_beside(&row.theirs),
        is_worse: |share| share > 1.0,
        text: share_text,
    },
];

/// `rows` are in the order of their jobs.
pub fn render(setting: &str, passes: &str, rows: &[Row]) -> String {
    let (mut marks, mut baseline) = (text(MARGIN, 28.0, "title", setting), TOP - LINE / 2.0);
    for section in rows.chunk_by(|one, next| one.job.section() == next.job.section()) {
        baseline += LINE / 2.0;
        marks += &text(MARGIN, baseline, "title", section[0].job.section().title());
        baseline += LINE;
        for row in section {
            marks += &text(MARGIN, baseline, "faint", &row.job.label(passes, ""));
            marks += &text(INPUTS_END, baseline, "end", &row.input);
            marks.extend(PANELS.iter().filter_map(|panel| panel.bar(row, baseline)));
            baseline += LINE;
        }
    }
    let grid: String = PANELS.iter().map(|panel| panel.grid(baseline - BAR)).collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {baseline}" width="{WIDTH}" height="{baseline}" role="img">
<title>{}</title>
<style>{STYLE}</style>
<rect class="card" x="0.5" y="0.5" width="{}" height="{}" rx="6"/>
{grid}{marks}</svg>
"#,
        escaped(setting),
        WIDTH - 1.0,
        baseline - 1.0,
    )
}

impl Panel {
    /// A ratio beyond the scale stops at its end; its figure still says what it is.
    fn x(&self, ratio: f64) -> f64 {
        self.left + self.width * (self.scale)(ratio).clamp(0.0, 1.0)
    }

    fn grid(&self, bottom: f64) -> String {
        let tick = |&ratio: &f64| {
            let (x, top, class) = (self.x(ratio), TOP - BAR, if ratio == 1.0 { "even" } else { "" });
            let line = format!(r#"<line class="{class}" x1="{x:.1}" y1="{top}" x2="{x:.1}" y2="{bottom}"/>"#);
            line + &text(x, top - 4.0, "faint tick", &ratio.to_string())
        };
        text(self.left, TOP - 2.0 * LINE, "title", self.title) + &self.ticks.iter().map(tick).collect::<String>()
    }

    fn bar(&self, row: &Row, baseline: f64) -> Option<String> {
        let ratio = (self.ratio)(row)?;
        let (class, figure) = if (self.is_worse)(ratio) { ("worse", "worse") } else { (self.class, "") };
        let (left, end, top) = (self.left, self.x(ratio), baseline - BAR + 2.0);
        let bar = format!(r#"<rect class="{class}" x="{left}" y="{top}" width="{:.1}" height="{BAR}"/>"#, end - left);
        Some(bar + &text(end + 4.0, baseline, figure, &(self.text)(ratio)))
    }
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    format!("<text class=\"{class}\" x=\"{x:.1}\" y=\"{y}\">{}</text>\n", escaped(words))
}

fn escaped(words: &str) -> String {
    words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
