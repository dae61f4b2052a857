//! `ecsir show live`.

use std::io::{self, Write};

use ecsir::engine::{BlockId, InstId, Value, ValueKind};
use ecsir::systems::liveness::{LiveSet, Liveness};
use serde::Serialize;

use super::labels::{Labels, Way};
use super::query::{Extent, Query, Report, Subject, Symbol};
use crate::cli::Outcome;

/// Lists the values that are live at each block, or at one point with the way to each one's next use
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// One point: a block, the instruction that defines a value, or instruction N of a block as BLOCK:N, from 0
    #[arg(long, value_name = "POINT", requires = "func", conflicts_with = "value")]
    at: Option<String>,
    /// Where one value is live
    #[arg(long, value_name = "NAME", requires = "func")]
    value: Option<String>,
    /// Also list what is live after each instruction
    #[arg(long, conflicts_with_all = ["at", "value"])]
    instructions: bool,
}

#[derive(Serialize)]
struct Live {
    functions: Vec<Function>,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    symbol: Symbol,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Blocks { blocks: Vec<Block> },
    Point { at: String, before: Vec<String>, after: Vec<Needed> },
    Value { value: String, ranges: Vec<Range> },
}

#[derive(Serialize)]
struct Block {
    block: String,
    live_in: Vec<String>,
    live_out: Vec<String>,
    /// The most values that are live at once.
    pressure: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instructions: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    instruction: String,
    live_after: Vec<String>,
}

#[derive(Serialize)]
struct Needed {
    value: String,
    next_use: Way,
}

#[derive(Serialize)]
struct Range {
    block: String,
    /// The definition; none if the value is live into the block.
    from: Option<String>,
    /// The last use; none if it is live out.
    to: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    args.query.answer(Extent::Stage, |subject| {
        let module = subject.module();
        let bodies = subject.globals().iter().filter_map(|&id| Some((id, module.body(id)?)));
        let functions = bodies.map(|(id, (view, func))| {
            let answer = args.answer(subject, &mut Labels::new(module, view, func))?;
            Ok(Function { symbol: Symbol::new(module, id), answer })
        });
        Ok(Live { functions: functions.collect::<Outcome<_>>()? })
    })
}

impl Args {
    fn answer(&self, subject: &Subject, labels: &mut Labels<'_>) -> Outcome<Answer> {
        let (view, function) = (labels.view, labels.name(labels.view.func(labels.func).global));
        let liveness = Liveness::new(&view, labels.func);
        let missing = |what: &str, name: &str| {
            subject.input.diagnostic(format_args!("{function} has no {what} `{}`", name.escape_debug()))
        };
        if let Some(name) = &self.at {
            let point = find_point(labels, name).ok_or_else(|| missing("block or instruction", name))?;
            return Ok(at_point(labels, &liveness, point));
        }
        if let Some(name) = &self.value {
            let value =
                labels.find(name).filter(|value| value.as_block().is_none()).ok_or_else(|| missing("value", name))?;
            let ranges = liveness.ranges(&view, value).into_iter().map(|range| Range {
                block: labels.name(range.block),
                from: range.from.map(|inst| labels.text(inst)),
                to: range.to.map(|inst| labels.text(inst)),
            });
            return Ok(Answer::Value { ranges: ranges.collect(), value: labels.name(value) });
        }
        let mut scratch = LiveSet::default();
        let blocks = view.blocks(labels.func).map(|block| {
            let (mut pressure, mut instructions) = (liveness.live_in(block).len(), Vec::new());
            liveness.walk_back(&view, block, &mut scratch, |inst, live| {
                pressure = pressure.max(live.numbers().len());
                if self.instructions && !view.opcode(inst).is_debug_record() {
                    instructions
                        .push(Step { instruction: labels.text(inst), live_after: labels.names(liveness.sorted(live)) });
                }
            });
            instructions.reverse();
            let (live_in, live_out) = (labels.names(liveness.live_in(block)), labels.names(liveness.live_out(block)));
            Block { block: labels.name(block), live_in, live_out, pressure, instructions }
        });
        Ok(Answer::Blocks { blocks: blocks.collect() })
    }
}

enum Point {
    Block(BlockId),
    Inst(InstId),
}

fn find_point(labels: &mut Labels<'_>, name: &str) -> Option<Point> {
    match labels.find(name).map(Value::kind) {
        Some(ValueKind::Block(block)) => Some(Point::Block(block)),
        Some(ValueKind::Inst(inst)) => Some(Point::Inst(inst)),
        _ => {
            let (block, number) = name.rsplit_once(':')?;
            let block = labels.find(block)?.as_block()?;
            labels.view.insts(block).nth(number.parse().ok()?).map(Point::Inst)
        }
    }
}

fn at_point(labels: &mut Labels<'_>, liveness: &Liveness, point: Point) -> Answer {
    let view = labels.view;
    let (at, before, last) = match point {
        Point::Block(block) => (labels.name(block), liveness.live_in(block).collect(), view.block(block).last),
        Point::Inst(inst) => (labels.text(inst), liveness.live_before(&view, inst), inst),
    };
    let after = liveness.next_uses(&view, last).into_iter();
    let after = after.map(|(value, next)| Needed { value: labels.name(value), next_use: labels.way(next) });
    Answer::Point { after: after.collect(), at, before: labels.names(before) }
}

impl Report for Live {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let set = |names: &[String]| if names.is_empty() { "nothing".to_owned() } else { names.join(" ") };
        for Function { symbol, answer } in &self.functions {
            writeln!(out, "{symbol}")?;
            match answer {
                Answer::Blocks { blocks } => {
                    for Block { block, live_in, live_out, pressure, instructions } in blocks {
                        writeln!(out, "  {block} (at most {pressure} live)\n    in:  {}", set(live_in))?;
                        for Step { instruction, live_after } in instructions {
                            writeln!(out, "    {instruction}\n         {}", set(live_after))?;
                        }
                        writeln!(out, "    out: {}", set(live_out))?;
                    }
                }
                Answer::Point { at, before, after } => {
                    writeln!(out, "  at {at}\n  live before: {}", set(before))?;
                    writeln!(out, "  live after:{}", if after.is_empty() { " nothing" } else { "" })?;
                    for Needed { value, next_use } in after {
                        writeln!(out, "    {value}  {next_use}")?;
                    }
                }
                Answer::Value { value, ranges } => {
                    writeln!(out, "  {value} is live{}", if ranges.is_empty() { " nowhere" } else { "" })?;
                    for Range { block, from, to } in ranges {
                        let end = |inst: &Option<String>, edge: &str| {
                            inst.as_ref().map_or(edge.to_owned(), |inst| format!("`{inst}`"))
                        };
                        writeln!(out, "    in {block} from {} to {}", end(from, "its start"), end(to, "its end"))?;
                    }
                }
            }
        }
        Ok(())
    }
}
