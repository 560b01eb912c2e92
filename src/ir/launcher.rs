//! Launchers: the host functions that carry out directives, as sequences of operations on the runtime.
//!
//! The operations run in the order written, and each is printed as one call of `accx_launcher.h` or `accx_openmp.h`.

use super::*;

#[derive(Clone, Debug, Default)]
pub struct Launcher {
    pub span: Span,
    /// The enclosing procedure and the directive's name, for the runtime's messages.
    pub procedure: String,
    pub directive: &'static str,
    /// Routines of other files whose globals must be published before this launcher begins.
    pub callees: BTreeSet<RoutineId>,
    /// For a global `declare`, the inputs whose values the launcher saves when it is run before `main`.
    pub saved_inputs: Option<Vec<HostId>>,
    /// `Host` statements, with a region's scalar statements, control flow and launches among them. The last is
    /// `End` or `Hold`.
    pub body: Block,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HostOp {
    /// Waits for the host's OpenMP tasks.
    WaitForTasks,
    UseDevice(HostValue),
    UseQueue(Queue),
    Wait(Wait),
    /// With an enumerator of `acc_device_t`, and a device's number.
    Device(DeviceVerb, &'static str, Option<HostValue>),
    SetDefaultQueue(HostValue),
    /// Ends the launcher, so that the original code runs, if the host is the current device or a clause says so.
    FallBack {
        condition: Option<HostValue>,
        on_host: Option<SelfClause>,
        preserved: Vec<HostId>,
    },
    /// Lets `End` skip its wait.
    DeferWait(Deferral),
    AllowBatching,

    Data(DataVerb, DataItem),
    /// Maps, or finds, what kernels touch of a variable.
    MapFootprint(VarId, Cover),
    /// Applies a directive's data actions to the allocatable components of these objects.
    DeepCopy(DataVerb, Vec<(DataItem, RecordId)>),
    /// Attaches or detaches the pointer in `slot`, which points to `target` on the host.
    Pointer {
        verb: PointerVerb,
        label: String,
        slot: PointerSlot,
        target: HostId,
        modifiers: Modifiers,
    },
    /// Stops if an object is present without a component that its extended type adds.
    RequireComponent {
        component: VarId,
        object: VarId,
    },
    RestoreInitialValue(Operand),

    /// Brings a host variable into scope, with its value if it is captured by value.
    Capture(Capture),
    /// Looks up a captured variable's device address, and reads its shape. Data is mapped before it is located.
    Locate(Capture),
    /// Brings hoisted members into scope, with their values. This follows every `Locate`.
    ReadMembers(Vec<HoistedMember>),
    Align(ComparedPointer),
    /// Stops if the pointer points to the scalar.
    CheckApart(VarId, VarId),
    /// Provides device memory for a local that the launcher declares and kernels use.
    Reserve(VarId),
    /// Stores a scalar that was captured by its latest value, if the launcher has changed it.
    WriteBack(VarId),
    /// Copies the captured globals of an exported routine to where it finds them on the device.
    PublishGlobals(RoutineId),

    /// For `--sanitize=compare`: names the data that the host needs in order to repeat the region.
    Watch(Vec<Watched>),
    /// Records the watched data before the region's work.
    StartComparison,
    /// Records it again, and has the original code run. These private objects are saved meanwhile.
    FinishComparison(Vec<HostData>),
    /// Compares the device's copies of these items with the host's.
    CompareCopies(Vec<ComparedItem>),

    /// Frees what `Release` has left without references.
    DropReleased,
    /// Makes this directive's mappings outlast it.
    KeepMapped,
    /// Returns to the body of a data construct, whose end undoes the mappings.
    Hold,
    /// Undoes this directive's mappings and attachments, last first.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watched {
    pub variable: VarId,
    /// What the region leaves in it may be read, and so is compared.
    pub is_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceVerb {
    Init,
    Shutdown,
    SetDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataVerb {
    /// Raises the structured reference count (§2.6.7), until the launcher or its data construct ends.
    Map,
    /// These raise and lower the dynamic count.
    Enter,
    Exit,
    /// Lowers OpenMP's count, but frees nothing until `DropReleased`.
    Release,
    Update,
    /// The copies of OpenMP's `always` modifier.
    CopyAlways,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerVerb {
    /// Until the launcher or its data construct ends.
    Attach,
    AttachDynamic,
    Detach,
}

/// The operand of a data operation.
#[derive(Clone, Debug, PartialEq)]
pub struct DataItem {
    /// What the runtime's messages call it.
    pub label: String,
    pub data: HostData,
    pub action: DataAction,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostData {
    Input(HostId),
    /// A section that is recorded with its array, so that later regions can tell which array a mapping belongs to.
    Section {
        section: HostId,
        array: HostId,
    },
    Variable(VarId),
}

pub type Modifiers = BTreeSet<Modifier>;

/// Each is the runtime's flag of the same name: `IfPresent` is `ACCX_IF_PRESENT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Modifier {
    /// The data stays until the program ends.
    Forever,
    Finalize,
    IfPresent,
    /// No clause asked for the action.
    Implicit,
    /// The scalar may stay in pinned host memory.
    Result,
    Always,
    /// A clause names the variable.
    Named,
    /// Several clauses name sections of it.
    Sections,
    /// For a footprint: a data construct around the region names a section of it.
    InData,
    /// The declared size may be a placeholder, as in `a(1)`.
    DeclaredSize,
    /// It is a member of a record, or what a member points to.
    Member,
    /// Kernels can check each access, so the footprint need not show that they stay within the mapping.
    Guarded,
    /// Kernels also use device addresses that the launcher does not translate.
    Indirect,
    /// These two are the footprint's `is_flexible` and `goes_backwards`.
    Flexible,
    Backwards,
    /// Kernels write to it.
    Writes,
    /// The address is a device address already.
    Raw,
    /// It need not be present.
    Optional,
    /// For a lookup: a data construct around the region names a section of it.
    Enclosed,
    /// Kernels may store its device address where the host can read it.
    Exposes,
    /// Kernels may store that address where later kernels can read it.
    Leaks,
}

impl Modifier {
    /// The runtime's flag, without its prefix `ACCX_`.
    pub fn flag(self) -> &'static str {
        const FLAGS: &str = "FOREVER FINALIZE IF_PRESENT IMPLICIT RESULT ALWAYS NAMED SECTIONS IN_DATA DECLARED_SIZE \
            MEMBER GUARDED INDIRECT FLEXIBLE BACKWARDS WRITES RAW OPTIONAL ENCLOSED EXPOSES LEAKS";
        FLAGS.split(' ').nth(self as usize).expect("each modifier has a flag")
    }

    /// The modifiers whose condition holds.
    pub fn set<const N: usize>(conditional: [(Modifier, bool); N]) -> Modifiers {
        conditional.into_iter().filter(|(_, holds)| *holds).map(|(modifier, _)| modifier).collect()
    }
}

impl Launcher {
    pub fn push(&mut self, op: HostOp) {
        self.body.push(StmtKind::Host(Box::new(op)).at(self.span));
    }

    pub fn ops(&self) -> impl Iterator<Item = &HostOp> {
        self.body.iter().filter_map(|stmt| if let StmtKind::Host(op) = &stmt.kind { Some(&**op) } else { None })
    }
}
