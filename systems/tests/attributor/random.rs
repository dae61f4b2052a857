//! Random programs are run by an interpreter that shares nothing with the pass, and watched for any run without
//! undefined behaviour that breaks a deduced attribute.

use std::fmt::Write;

use ecsir_engine::position::Position;
use ecsir_engine::{AttrKind, AttrSet, Captures, MemoryPlace, ModRef, Module};
use fastrand::Rng;

/// Each step defines the next value. The first values are two arguments, null, a global and a stack slot.
#[derive(Clone, Copy)]
enum Step {
    Load(usize),
    Store(usize, usize),
    Offset(usize, i64, bool),
    Call(usize, usize, usize),
    Allocate,
    Release(usize),
    MayThrow,
    CallBack,
    ReturnIfNull(usize, usize),
}

struct Function {
    is_internal: bool,
    /// A step with a fallback value runs only if a coin says so.
    steps: Vec<(Step, Option<usize>)>,
    result: usize,
}

const FIRST_VALUES: [&str; 5] = ["%a", "%b", "null", "@g", "%slot"];
const SIZE: i64 = 24;

fn generate(random: &mut Rng) -> Vec<Function> {
    let count = random.usize(2..5);
    let function = |number: usize| {
        let mut steps = Vec::new();
        let value =
            |random: &mut Rng, known: usize| if random.bool() { random.usize(..2) } else { random.usize(..5 + known) };
        for known in 0..random.usize(..6) {
            let (first, second) = (value(random, known), value(random, known));
            let step = match random.u8(..16) {
                0..2 => Step::Load(first),
                2..4 => Step::Store(first, second),
                4..6 => Step::Offset(first, [8, 16, -8, 4][random.usize(..4)], random.bool()),
                6..11 => Step::Call(random.usize(..count), first, second),
                11 => Step::Allocate,
                12 => Step::Release(first),
                13 => [Step::MayThrow, Step::CallBack][random.usize(..2)],
                _ => Step::ReturnIfNull(first, second),
            };
            let is_optional = matches!(step, Step::Call(callee, ..) if callee <= number) || random.u8(..4) == 0;
            steps.push((step, is_optional.then(|| value(random, known))));
        }
        Function { is_internal: number > 0 && random.u8(..4) > 0, result: value(random, steps.len()), steps }
    };
    (0..count).map(function).collect()
}

fn print(functions: &[Function]) -> Result<String, std::fmt::Error> {
    let mut out = "@g = global [3 x ptr] zeroinitializer, align 8
        declare noundef i1 @coin() nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
        declare noalias ptr @allocate() nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
        declare void @release(ptr captures(none)) nocallback nounwind willreturn memory(argmem: readwrite)
        declare void @may_throw() nocallback nofree nosync willreturn memory(inaccessiblemem: readwrite)
        declare void @call_back()\n"
        .to_owned();
    for (number, function) in functions.iter().enumerate() {
        let linkage = if function.is_internal { "internal" } else { "" };
        writeln!(out, "define {linkage} ptr @f{number}(ptr %a, ptr %b) {{\nb0:\n%slot = alloca [3 x ptr], align 8")?;
        let (mut values, mut block) = (FIRST_VALUES.map(String::from).to_vec(), "b0".to_owned());
        for (at, &(step, fallback)) in function.steps.iter().enumerate() {
            let before = block.clone();
            if fallback.is_some() {
                writeln!(out, "%c{at} = call i1 @coin()\nbr i1 %c{at}, label %t{at}, label %j{at}\nt{at}:")?;
                block = format!("t{at}");
            }
            let text = match step {
                Step::Load(from) => format!("%v{at} = load ptr, ptr {}, align 8", values[from]),
                Step::Store(value, to) => format!("store ptr {}, ptr {}, align 8", values[value], values[to]),
                Step::Offset(base, by, inbounds) => {
                    format!(
                        "%v{at} = getelementptr {} i8, ptr {}, i64 {by}",
                        if inbounds { "inbounds" } else { "" },
                        values[base]
                    )
                }
                Step::Call(callee, a, b) => {
                    format!("%v{at} = call ptr @f{callee}(ptr {}, ptr {})", values[a], values[b])
                }
                Step::Allocate => format!("%v{at} = call ptr @allocate()"),
                Step::Release(pointer) => format!("call void @release(ptr {})", values[pointer]),
                Step::MayThrow => "call void @may_throw()".into(),
                Step::CallBack => "call void @call_back()".into(),
                Step::ReturnIfNull(tested, result) => {
                    block = format!("k{at}");
                    let test = format!(
                        "%n{at} = icmp eq ptr {}, null\nbr i1 %n{at}, label %r{at}, label %k{at}",
                        values[tested]
                    );
                    format!("{test}\nr{at}:\nret ptr {}\nk{at}:", values[result])
                }
            };
            writeln!(out, "{text}")?;
            let mut value = if text.starts_with("%v") { format!("%v{at}") } else { "%slot".into() };
            if let Some(fallback) = fallback {
                writeln!(
                    out,
                    "br label %j{at}\nj{at}:\n%m{at} = phi ptr [{value}, %{block}], [{}, %{before}]",
                    values[fallback]
                )?;
                (value, block) = (format!("%m{at}"), format!("j{at}"));
            }
            values.push(value);
        }
        writeln!(out, "ret ptr {}\n}}", values[function.result])?;
    }
    Ok(out)
}

#[derive(Clone, Copy, Default)]
struct Pointer {
    /// Object zero is null's, and is never alive.
    object: usize,
    offset: i64,
    /// A bit for each argument of each active call that it is based on.
    based_on: u32,
}

#[derive(Default)]
struct Object {
    cells: [Pointer; 3],
    is_alive: bool,
    is_heap: bool,
    /// For a stack slot, how many calls were active when it was made.
    depth: usize,
}

struct Frame {
    function: usize,
    /// Each access so far: where, through what, and whether it wrote.
    accesses: Vec<(Pointer, bool)>,
}

enum Stop {
    Threw,
    /// Undefined behaviour, or too deep a recursion: the run shows nothing.
    Void,
}

struct Machine<'a> {
    functions: &'a [Function],
    /// For each function: itself, its result and its two arguments.
    attrs: &'a [Vec<AttrSet<'a>>],
    random: &'a mut Rng,
    objects: Vec<Object>,
    frames: Vec<Frame>,
    broken: Vec<String>,
}

const GLOBAL: Pointer = Pointer { object: 1, offset: 0, based_on: 0 };

impl Machine<'_> {
    fn allocate(&mut self, is_heap: bool, depth: usize) -> Pointer {
        self.objects.push(Object { is_alive: true, is_heap, depth, ..Object::default() });
        Pointer { object: self.objects.len() - 1, ..Pointer::default() }
    }

    fn forbid(&mut self, function: usize, index: usize, kind: AttrKind, happens: bool) {
        if happens && self.attrs[function][index].has(kind) {
            self.broken.push(format!("{kind} at position {index} of @f{function}"));
        }
    }

    fn check_value(&mut self, function: usize, index: usize, Pointer { object, offset, .. }: Pointer) {
        let number = |kind: AttrKind| self.attrs[function][index].int(kind).unwrap_or(1) as i64;
        let (align, bytes) = (number(AttrKind::Align), number(AttrKind::Dereferenceable));
        self.forbid(function, index, AttrKind::NonNull, object == 0 && offset == 0);
        self.forbid(function, index, AttrKind::Align, offset % align != 0 || (object != 0 && align > 8));
        let is_there = self.objects[object].is_alive && offset >= 0 && offset + bytes <= SIZE;
        self.forbid(function, index, AttrKind::Dereferenceable, !is_there);
    }

    fn access(&mut self, pointer: Pointer, writes: bool) -> Result<&mut Pointer, Stop> {
        let Pointer { object, offset, based_on } = pointer;
        if !self.objects[object].is_alive || !(0..SIZE).contains(&offset) || offset % 8 != 0 {
            return Err(Stop::Void);
        }
        for depth in 0..self.frames.len() {
            let function = self.frames[depth].function;
            let place = if based_on >> (2 * depth) & 3 != 0 { MemoryPlace::Arg } else { MemoryPlace::Other };
            let access = if writes { ModRef::Write } else { ModRef::Read };
            let is_allowed = self.attrs[function][0].memory().get(place) as u8 & access as u8 != 0;
            self.forbid(function, 0, AttrKind::Memory, !is_allowed && self.objects[object].depth <= depth);
            for (index, bit) in [(2, 1 << (2 * depth)), (3, 2 << (2 * depth))] {
                self.forbid(function, index, AttrKind::ReadNone, based_on & bit != 0);
                self.forbid(
                    function,
                    index,
                    if writes { AttrKind::ReadOnly } else { AttrKind::WriteOnly },
                    based_on & bit != 0,
                );
                let clashes = self.frames[depth].accesses.iter().any(|&(other, wrote)| {
                    (other.object, other.offset) == (object, offset)
                        && (wrote || writes)
                        && (other.based_on ^ based_on) & bit != 0
                });
                self.forbid(function, index, AttrKind::NoAlias, clashes);
            }
            self.frames[depth].accesses.push((pointer, writes));
        }
        Ok(&mut self.objects[object].cells[offset as usize / 8])
    }

    fn call(&mut self, function: usize, mut args: [Pointer; 2]) -> Result<Pointer, Stop> {
        let (depth, older) = (self.frames.len(), self.objects.len());
        if depth == 6 {
            return Err(Stop::Void);
        }
        self.forbid(function, 0, AttrKind::NoRecurse, self.frames.iter().any(|frame| frame.function == function));
        for (number, arg) in args.iter_mut().enumerate() {
            self.check_value(function, 2 + number, *arg);
            arg.based_on |= 1 << (2 * depth + number);
        }
        self.frames.push(Frame { function, accesses: Vec::new() });
        let slot = self.allocate(false, depth + 1);
        let outcome = self.run(function, vec![args[0], args[1], Pointer::default(), GLOBAL, slot]);
        self.frames.pop();
        self.objects[slot.object].is_alive = false;

        self.forbid(function, 0, AttrKind::NoUnwind, matches!(outcome, Err(Stop::Threw)));
        let kept: Vec<Pointer> =
            self.objects.iter().filter(|object| object.is_alive).flat_map(|object| object.cells).collect();
        for (index, bit) in [(2, 1 << (2 * depth)), (3, 2 << (2 * depth))] {
            let captures =
                self.attrs[function][index].int(AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits);
            let is_stored = captures.other >> 2 == 0 && kept.iter().any(|cell| cell.based_on & bit != 0);
            let is_returned = captures.ret >> 2 == 0 && outcome.as_ref().is_ok_and(|result| result.based_on & bit != 0);
            self.forbid(function, index, AttrKind::Captures, is_stored || is_returned);
        }
        let outer = (1 << (2 * depth)) - 1;
        self.objects.iter_mut().flat_map(|object| &mut object.cells).for_each(|cell| cell.based_on &= outer);

        let result = outcome?;
        self.forbid(function, 0, AttrKind::NoReturn, true);
        self.check_value(function, 1, result);
        let is_known = result.object < older || kept.iter().any(|cell| cell.object == result.object);
        self.forbid(function, 1, AttrKind::NoAlias, result.object != 0 && is_known);
        for (index, arg) in [2, 3].into_iter().zip(args) {
            self.forbid(
                function,
                index,
                AttrKind::Returned,
                (arg.object, arg.offset) != (result.object, result.offset),
            );
        }
        Ok(Pointer { based_on: result.based_on & outer, ..result })
    }

    fn run(&mut self, function: usize, mut values: Vec<Pointer>) -> Result<Pointer, Stop> {
        for &(step, fallback) in &self.functions[function].steps {
            let mut value = values[4];
            match step {
                _ if let Some(fallback) = fallback.filter(|_| self.random.bool()) => value = values[fallback],
                Step::Load(from) => value = *self.access(values[from], false)?,
                Step::Store(stored, to) => *self.access(values[to], true)? = values[stored],
                Step::Offset(base, by, inbounds) => {
                    value = Pointer { offset: values[base].offset + by, ..values[base] };
                    let is_inside = |pointer: Pointer| pointer.object != 0 && (0..=SIZE).contains(&pointer.offset);
                    if inbounds && !(is_inside(value) && is_inside(values[base])) {
                        return Err(Stop::Void);
                    }
                }
                Step::Call(callee, a, b) => value = self.call(callee, [values[a], values[b]])?,
                Step::Allocate => value = self.allocate(true, 0),
                Step::Release(pointer) => self.release(values[pointer])?,
                Step::MayThrow if self.random.bool() => return Err(Stop::Threw),
                Step::CallBack if self.random.bool() => _ = self.enter()?,
                Step::ReturnIfNull(tested, result) if (values[tested].object, values[tested].offset) == (0, 0) => {
                    return Ok(values[result]);
                }
                _ => {}
            }
            values.push(value);
        }
        Ok(values[self.functions[function].result])
    }

    fn release(&mut self, pointer: Pointer) -> Result<(), Stop> {
        if self.objects[pointer.object].is_heap {
            self.access(pointer, true)?;
            self.objects[pointer.object].is_alive = false;
            for depth in 0..self.frames.len() {
                for (index, bits) in
                    [(0, 1), (2, pointer.based_on >> (2 * depth)), (3, pointer.based_on >> (2 * depth + 1))]
                {
                    self.forbid(self.frames[depth].function, index, AttrKind::NoFree, bits & 1 != 0);
                }
            }
        }
        Ok(())
    }

    /// Calls a visible function as code outside the module might.
    fn enter(&mut self) -> Result<Pointer, Stop> {
        let visible = (0..self.functions.len()).filter(|&number| !self.functions[number].is_internal);
        let function = self.random.choice(visible.collect::<Vec<_>>()).unwrap();
        let (one, other) = (self.allocate(true, 0), self.allocate(true, 0));
        self.objects[one.object].cells = [other, one, GLOBAL];
        let known = self.objects[GLOBAL.object].cells[0];
        let choices = [one, one, one, other, other, Pointer { offset: 16, ..one }, GLOBAL, known, Pointer::default()];
        let args = [(); 2].map(|()| choices[self.random.usize(..choices.len())]);
        self.call(function, args)
    }
}

fn attr_sets(module: &Module) -> Vec<Vec<AttrSet<'_>>> {
    let defined = module.functions().filter(|(_, global)| global.body.is_some());
    defined.map(|(id, _)| Position::function(id).siblings(module).iter().map(|at| at.attrs(module)).collect()).collect()
}

#[test]
fn no_run_of_a_random_program_breaks_a_deduced_attribute() {
    let programs: u64 = std::env::var("ATTRIBUTOR_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let mut meaningful_runs = 0;
    for seed in 0..programs {
        let mut random = Rng::with_seed(seed);
        let functions = generate(&mut random);
        let module = super::transformed(&print(&functions).unwrap(), "attributor");
        let attrs = attr_sets(&module);
        for _ in 0..40 {
            let (objects, frames, broken) = (vec![Object::default()], Vec::new(), Vec::new());
            let mut machine =
                Machine { functions: &functions, attrs: &attrs, random: &mut random, objects, frames, broken };
            machine.allocate(false, 0);
            if !matches!(machine.enter(), Err(Stop::Void)) {
                meaningful_runs += 1;
                assert!(machine.broken.is_empty(), "seed {seed}: {:?}\n{}", machine.broken, super::to_string(&module));
            }
        }
    }
    assert!(meaningful_runs > programs * 10);
}
