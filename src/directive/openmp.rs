//! OpenMP offload directives, as the OpenACC directives that mean the same.
//!
//! | OpenMP | OpenACC |
//! |---|---|
//! | `target`, `target teams` | `parallel` |
//! | `target` joined to any loop directive | `parallel loop` |
//! | `distribute`, `teams distribute ...`, `loop` | `loop` |
//! | `parallel do`, `parallel loop` | `loop vector`, since it stays within one team |
//! | `simd` | `loop seq` |
//! | `target data`, `target enter data`, `target exit data` | `data` or `host_data`, `enter data`, `exit data` |
//! | `target update` | `update if_present` |
//!
//! What no OpenACC clause can say goes in [`OpenMp`], which `front::constructs::openmp` carries out.

use super::arguments::Arguments;
use super::syntax::{Item, spells};
use super::{AtomicForm, Clause, ClauseKind, Directive, Fragment, Kind, Line, rules, spelling};
use crate::diag::{Diagnostic, Fallible, codes};
use crate::ir::{ComputeKind, DataAction, Independence, Level};

const FIXED_NAMES: &[(&str, Kind)] = &[
    ("target data", Kind::Data),
    ("target enter data", Kind::EnterData),
    ("target exit data", Kind::ExitData),
    ("target update", Kind::Update),
    ("declare target", Kind::DeclareTarget),
    ("begin declare target", Kind::DeclareTarget),
    ("atomic", Kind::Atomic(AtomicForm::Update)),
];

/// The words that combine into the name of a compute or loop directive.
const PARTS: [&str; 8] = ["target", "teams", "distribute", "parallel", "do", "for", "loop", "simd"];

/// Clauses that only tune or permit, so that leaving them out changes no result.
const HINTS: &[&str] = &[
    "shared",
    "nowait",
    "order",
    "bind",
    "proc_bind",
    "simdlen",
    "safelen",
    "nontemporal",
    "aligned",
    "relaxed",
    "hint",
];

const CLAUSES: &[&str] = &[
    "map",
    "to",
    "from",
    "if",
    "private",
    "firstprivate",
    "lastprivate",
    "reduction",
    "collapse",
    "has_device_addr",
    "is_device_ptr",
    "use_device_addr",
    "use_device_ptr",
];

/// The parts of a directive that have no OpenACC clause.
#[derive(Clone, Debug, Default)]
pub struct OpenMp {
    /// The constructs that a compute or loop directive combines.
    parts: Vec<&'static str>,
    pub num_teams: Option<Fragment>,
    pub num_threads: Option<Fragment>,
    pub thread_limit: Option<Fragment>,
    /// The `if` clause of a `parallel` construct that runs on the device.
    pub parallel_if: Option<Fragment>,
    pub has_static_schedule: bool,
    /// The chunk sizes of `schedule` and `dist_schedule`.
    pub chunk: Option<Fragment>,
    pub team_chunk: Option<Fragment>,
    /// `defaultmap(tofrom: scalar)` and `defaultmap(firstprivate: scalar)`.
    pub scalars_are_mapped: bool,
    pub scalars_are_firstprivate: bool,
}

impl OpenMp {
    /// Whether it is, or combines, the construct with this name.
    pub fn has(&self, part: &str) -> bool {
        self.parts.contains(&part)
    }

    /// Whether it is `target` alone, whose statements one thread runs.
    pub fn has_one_team(&self) -> bool {
        self.parts == ["target"] && self.num_teams.is_none()
    }
}

/// Moves the limits of a `teams` directive to the `target` directive just before it, since the launch needs them.
/// `shift` is how far the text of the one starts after that of the other.
pub fn hoist_teams_limits(target: &mut Directive, teams: &mut Directive, shift: usize) {
    if target.is_end || teams.is_end || !target.openmp.has_one_team() || teams.openmp.parts.first() != Some(&"teams") {
        return;
    }
    let (outer, inner) = (&mut target.openmp, &mut teams.openmp);
    let limits = [
        (&mut outer.num_teams, &mut inner.num_teams),
        (&mut outer.num_threads, &mut inner.num_threads),
        (&mut outer.thread_limit, &mut inner.thread_limit),
        (&mut outer.parallel_if, &mut inner.parallel_if),
    ];
    for (outer, inner) in limits {
        if let Some(limit) = inner.clone() {
            *outer = Some(Fragment { range: limit.range.start + shift..limit.range.end + shift, ..limit });
        }
    }
    // The loop would take them for clauses that only device code can evaluate.
    (inner.num_threads, inner.parallel_if) = (None, None);
}

struct Name {
    kind: Kind,
    is_end: bool,
    words: usize,
    parts: Vec<&'static str>,
}

pub fn directive(line: Line, items: &[Item], problems: &mut Vec<Diagnostic>) -> Option<Directive> {
    if let Some((name, instead)) = changes_offload(line, items) {
        let problem = codes::UNSUPPORTED_OPENMP.at(line.span, format!("{name} is not translated"));
        *problems = vec![problem.help(instead)];
        return None;
    }
    if spells(items, "declare simd").is_some() {
        problems.clear();
        return None;
    }
    let is_malformed = !problems.is_empty();
    let Name { kind, is_end, words, parts } = fixed_name(items).unwrap_or_else(|| combined_name(items));
    let mut directive = line.directive(kind, is_end);
    directive.needs_device_code = matches!(kind, Kind::Loop | Kind::Atomic(_) | Kind::HostOpenMp);
    directive.openmp.parts.clone_from(&parts);
    if kind == Kind::HostOpenMp {
        // The compute construct already starts every team, and takes over the limits.
        let is_plain_teams = parts == ["teams"]
            && items[words..].iter().all(|item| matches!(clause(line, &mut directive, item), Ok(None)));
        if !is_end && !is_plain_teams {
            problems.push(
                codes::UNSUPPORTED_OPENMP
                    .at(line.span, format!("`{}` is not translated in device code", directive.text)),
            );
        }
        return Some(directive);
    }
    if is_end || is_malformed {
        return Some(directive);
    }

    let implied = |kind: ClauseKind| Clause { name: items[words - 1].word.clone(), span: line.span, kind };
    let mut clauses = Vec::from_iter(implied_clause(kind, &parts).map(implied));
    let own_list = (kind == Kind::DeclareTarget).then(|| &items[words - 1]).filter(|item| item.arguments.is_some());
    for item in own_list.into_iter().chain(&items[words..]) {
        match clause(line, &mut directive, item) {
            Ok(found) => clauses.extend(found.map(|kind| Clause { name: item.word.clone(), span: item.span, kind })),
            Err(problem) => problems.push(problem),
        }
    }
    if kind == Kind::DeclareTarget && is_host_only(line, items) {
        // The device has no copy of such a variable, so a region that uses it maps it.
        for clause in &mut clauses {
            if let ClauseKind::Names(names) = &clause.kind {
                clause.kind = ClauseKind::Link(names.clone());
            }
        }
    }
    if parts.last() == Some(&"parallel") {
        problems
            .push(codes::UNSUPPORTED_OPENMP.at(line.span, "`parallel` is translated only as part of a loop directive"));
    }
    directive.clauses = rules::without_conflicts(directive.kind, clauses, problems);
    if directive.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::UseDevice(_))) {
        if let Some(map) = directive.clauses.iter().find(|clause| clause.name == "map") {
            let problem =
                codes::UNSUPPORTED_OPENMP.at(map.span, "`map` is not translated beside a `use_device` clause");
            problems.push(problem.help("nest two `target data` constructs, with `map` on the outer one"));
        }
        // OpenMP leaves a variable that is not mapped as it is.
        directive.clauses.push(implied(ClauseKind::IfPresent));
        directive.kind = Kind::HostData;
    }
    Some(directive)
}

fn is_host_only(line: Line, items: &[Item]) -> bool {
    let says_host = |item| Arguments::new(line, item).keywords().is_ok_and(|types| types == ["host"]);
    items.iter().any(|item| item.word == "device_type" && says_host(item))
}

/// Describes a directive that decides what runs on the device or what is copied there, and says what works instead.
/// Left to the host compiler, it would change results without a word.
fn changes_offload(line: Line, items: &[Item]) -> Option<(&'static str, &'static str)> {
    let text = String::from_utf8_lossy(line.text).to_ascii_lowercase();
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mentions = |names: &[&str]| words().any(|word| names.contains(&word));
    let is = |name: &str| spells(items, name).or_else(|| spells(items, &format!("begin {name}"))).is_some();
    Some(if is("metadirective") && mentions(&["target", "teams", "distribute"]) {
        ("a `metadirective` that may offload", "write the `target` directive itself, with an `if` clause if need be")
    } else if is("declare variant") && mentions(&["target", "teams", "nohost", "gpu", "nvptx", "nvptx64"]) {
        ("`declare variant` for the device", "call the variant by its own name in device code")
    } else if is("declare mapper") {
        ("`declare mapper`", "name the members in `map` clauses")
    } else if is("requires") && mentions(&["unified_shared_memory"]) {
        ("`requires unified_shared_memory`", "host and device memory are separate; remove it, and map the data")
    } else if is("requires") && mentions(&["seq_cst", "acq_rel"]) {
        ("a default memory order other than `relaxed`", "write the order on each of the host's `atomic` directives")
    } else {
        return None;
    })
}

fn fixed_name(items: &[Item]) -> Option<Name> {
    FIXED_NAMES.iter().find_map(|&(name, kind)| {
        let ending = || spells(items, &format!("end {name}")).map(|words| (true, words));
        let (is_end, words) = spells(items, name).map(|words| (false, words)).or_else(ending)?;
        Some(Name { kind, is_end, words, parts: Vec::new() })
    })
}

fn combined_name(items: &[Item]) -> Name {
    let (mut parts, mut words) = (Vec::new(), 0);
    for item in items.iter().take_while(|item| item.arguments.is_none()) {
        // Blanks between the words are optional, as in `enddo`.
        let (mut rest, mut found) = (item.word.as_str(), Vec::new());
        while let Some(part) = PARTS.into_iter().chain(["end"]).find(|part| rest.starts_with(part)) {
            found.push(part);
            rest = &rest[part.len()..];
        }
        if !rest.is_empty() {
            break;
        }
        parts.extend(found);
        words += 1;
    }
    let is_end = parts.first() == Some(&"end");
    parts.retain(|&part| part != "end");
    let has_loop = parts.iter().any(|part| ["distribute", "do", "for", "loop", "simd"].contains(part));
    let kind = match (parts.first() == Some(&"target"), has_loop) {
        (true, true) => Kind::Combined(ComputeKind::Parallel),
        (true, false) => Kind::Compute(ComputeKind::Parallel),
        (false, true) => Kind::Loop,
        (false, false) => Kind::HostOpenMp,
    };
    Name { kind, is_end, words, parts }
}

fn implied_clause(kind: Kind, parts: &[&str]) -> Option<ClauseKind> {
    match (kind, parts) {
        (Kind::Update, _) => Some(ClauseKind::IfPresent),
        (_, ["simd"] | ["target", "simd"]) => Some(ClauseKind::Independence(Independence::Sequential)),
        (Kind::Loop, ["parallel" | "do" | "for", ..]) => {
            Some(ClauseKind::Level { level: Level::Vector, size: None, dimension: None, chunk: None })
        }
        _ => None,
    }
}

/// Gives nothing for a hint, or for what it sets in the directive itself: its [`OpenMp`], or the form of an `atomic`.
fn clause(line: Line, directive: &mut Directive, item: &Item) -> Fallible<Option<ClauseKind>> {
    use ClauseKind as C;
    let Directive { kind, openmp, .. } = directive;
    let arguments = &mut Arguments::new(line, item);
    let (is_compute, is_loop) =
        (matches!(kind, Kind::Compute(_) | Kind::Combined(_)), matches!(kind, Kind::Combined(_) | Kind::Loop));
    let forms = [
        ("read", AtomicForm::Read),
        ("write", AtomicForm::Write),
        ("update", AtomicForm::Update),
        ("capture", AtomicForm::Capture),
    ];
    if let Kind::Atomic(form) = kind
        && let Some(&(_, named)) = forms.iter().find(|(name, _)| *name == item.word)
    {
        // `capture update` is a capture.
        *form = if *form == AtomicForm::Capture { *form } else { named };
        return Ok(None);
    }
    if read_thread_clause(openmp, &item.word, arguments)? {
        return Ok(None);
    }
    Ok(Some(match (item.word.as_str(), *kind) {
        ("device_type", Kind::DeclareTarget) => return Ok(None),
        ("bind", Kind::Loop) if arguments.keywords()? == ["thread"] => C::Independence(Independence::Sequential),
        (word, _) if HINTS.contains(&word) => return Ok(None),
        ("default", _) if matches!(arguments.keywords()?.concat().as_str(), "shared" | "none") => return Ok(None),
        ("defaultmap", _) if is_compute => {
            let behaviour = arguments.peek_modifier().inspect(|_| drop(arguments.leading_value()));
            match (behaviour.as_deref(), arguments.keywords()?.concat().as_str()) {
                (Some("tofrom"), "scalar") => openmp.scalars_are_mapped = true,
                (Some("firstprivate"), "scalar") => openmp.scalars_are_firstprivate = true,
                (Some("none" | "default"), _) | (None, "none" | "default") => {}
                (Some("tofrom"), "aggregate" | "allocatable") => {}
                _ => {
                    return Err(arguments
                        .invalid("is not translated in this form")
                        .help("name the variables in `map`"));
                }
            }
            return Ok(None);
        }
        ("map", _) => C::Data(map_action(*kind, arguments)?, arguments.variables(&[])?),
        ("to", Kind::Update) => C::Data(DataAction::UpdateDevice, arguments.variables(&[])?),
        ("from", Kind::Update) => C::Data(DataAction::UpdateSelf, arguments.variables(&[])?),
        ("target" | "to" | "enter", Kind::DeclareTarget) => C::Names(arguments.variables(&[])?),
        ("link", Kind::DeclareTarget) => C::Link(arguments.variables(&[])?),
        ("use_device_addr" | "use_device_ptr", Kind::Data) => C::UseDevice(arguments.variables(&[])?),
        ("has_device_addr" | "is_device_ptr" | "deviceptr" | "DEVICEPTR", _) if is_compute => {
            C::Data(DataAction::DevicePointer, arguments.variables(&[])?)
        }
        ("private", _) if is_compute || is_loop => C::Private(arguments.variables(&[])?),
        ("firstprivate", _) if is_compute || is_loop => C::Firstprivate(arguments.variables(&[])?),
        ("lastprivate", _) if is_loop => C::Lastprivate(arguments.variables(&[])?),
        ("reduction", _) if is_compute || is_loop => C::Reduction(arguments.operator()?, arguments.variables(&[])?),
        // OpenMP allows code between the loops.
        ("collapse", _) if is_loop => C::Collapse { count: arguments.one()?, force: true },
        ("if", _) => match arguments.peek_modifier().map(|name| name.replace(' ', "")) {
            Some(name) if name == "parallel" => {
                arguments.leading_value();
                openmp.parallel_if = Some(arguments.one()?);
                return Ok(None);
            }
            Some(name) if name == "teams" => return Err(arguments.invalid("is not translated for `teams`")),
            // A `simd` loop runs in order anyway.
            Some(name) if name == "simd" => return Ok(None),
            _ if *kind == Kind::Loop => {
                let condition = arguments.one()?;
                openmp.parallel_if = openmp.has("parallel").then_some(condition);
                return Ok(None);
            }
            Some(name) if FIXED_NAMES.iter().any(|known| known.0.replace(' ', "") == name) || name == "target" => {
                arguments.leading_value();
                C::If(arguments.one()?)
            }
            _ => C::If(arguments.one()?),
        },
        (word, _) => {
            let problem = codes::UNSUPPORTED_OPENMP
                .at(item.span, format!("the clause `{word}` is not translated on this directive"));
            return Err(spelling::suggest(problem, word, CLAUSES.iter().copied()));
        }
    }))
}

/// Reads a clause that says how many threads there are, or which iterations each runs. False for any other clause.
fn read_thread_clause(openmp: &mut OpenMp, word: &str, arguments: &mut Arguments) -> Fallible<bool> {
    match word {
        "num_teams" => openmp.num_teams = Some(arguments.one()?),
        "num_threads" => openmp.num_threads = Some(arguments.one()?),
        "thread_limit" => openmp.thread_limit = Some(arguments.one()?),
        "schedule" | "dist_schedule" => {
            // Modifiers, and then the kind, precede the chunk size.
            let mut parts = arguments.values()?.into_iter().peekable();
            let is_modifier = |part: &Fragment| {
                ["monotonic", "nonmonotonic", "simd"].contains(&part.text.to_ascii_lowercase().as_str())
            };
            parts.next_if(is_modifier);
            let is_static = parts.next().is_some_and(|kind| kind.text.to_ascii_lowercase().ends_with("static"));
            match word {
                "schedule" => (openmp.has_static_schedule, openmp.chunk) = (is_static, parts.next()),
                _ => openmp.team_chunk = parts.next(),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn map_action(kind: Kind, arguments: &mut Arguments) -> Fallible<DataAction> {
    if let Some(modifier) = arguments.word_before_modifier() {
        let problem = arguments.invalid(&format!("with the modifier `{modifier}` is not translated"));
        return Err(problem.help("leave it out; for `always`, add a `target update`"));
    }
    let map_type = arguments.peek_modifier();
    if map_type.is_some() {
        arguments.leading_value();
    }
    let is_structured = matches!(kind, Kind::Compute(_) | Kind::Combined(_) | Kind::Data);
    let (enters, exits) = (is_structured || kind == Kind::EnterData, is_structured || kind == Kind::ExitData);
    Ok(match map_type.as_deref() {
        None | Some("tofrom") if is_structured => DataAction::Copy,
        None | Some("to" | "tofrom") if enters => DataAction::CopyIn,
        None | Some("from" | "tofrom") if exits => DataAction::CopyOut { zero: false },
        Some("alloc") if enters => DataAction::Create { zero: false },
        Some("release") if kind == Kind::ExitData => DataAction::Delete,
        Some("delete") if kind == Kind::ExitData => DataAction::Discard,
        other => {
            return Err(arguments.invalid(&format!("of type `{}` is not translated here", other.unwrap_or("tofrom"))));
        }
    })
}
