//! What the front end tells the host rewriter: where each construct stands, and the C text behind each `HostId`.
//!
//! Positions are in the preprocessed text. Each piece of C text is one line, and is valid in the scope where it is
//! used.

use std::collections::BTreeMap;

use crate::front::CompilerFamily;
use crate::ir::{HostId, LabelId};
use crate::source::{Expanded, FileId, TextRange};

#[derive(Debug, Default)]
pub struct HostText {
    pub file: FileId,
    /// The preprocessed text.
    pub expanded: Option<Expanded>,
    /// The user's file is itself a preprocessor's output.
    pub is_preprocessed: bool,
    /// As in `Dialect`.
    pub macro_options: Vec<String>,
    pub family: CompilerFamily,
    /// Indexed by `ConstructId`.
    pub placements: Vec<Placement>,
    /// Indexed by `HostId`.
    pub inputs: Vec<HostInput>,
    pub host_data: Vec<HostData>,
    /// The functions to define at the end of the file. Each passes one global that a device routine uses.
    pub getters: Vec<(String, HostId)>,
    /// Pragmas to hide from the host compiler. The directive of a construct may be among them.
    pub silenced: Vec<TextRange>,
    /// On the multicore target, the text of each of `Unit::source_loops`, and the `atomic` directives.
    pub loops: BTreeMap<LabelId, LoopText>,
    pub atomics: Vec<TextRange>,
    /// The `atomic` directives on complex numbers, which OpenMP does not accept.
    pub critical_sections: Vec<TextRange>,
    /// Ranges of tokens and their replacements. An empty range is an insertion at the end of a token.
    pub replacements: Vec<(TextRange, String)>,
    /// The declaration of each of `Unit::work_arrays`.
    pub work_arrays: Vec<ArrayDeclaration>,
}

/// The `for` of a loop, and the first two clauses of its header.
#[derive(Clone, Debug)]
pub struct LoopText {
    pub keyword: TextRange,
    /// The other pragmas before it that need a loop to follow them.
    pub hints: Vec<TextRange>,
    pub start: String,
    pub condition: String,
}

#[derive(Clone, Debug)]
pub struct ArrayDeclaration {
    pub name: TextRange,
    /// Just after the last `]` of its declarator.
    pub bounds_end: usize,
    /// Just after the `;`.
    pub end: usize,
    /// The variable to declare for its first extent, if that is not a constant.
    pub rows: Option<String>,
}

/// Where the host code of a construct goes.
#[derive(Clone, Debug)]
pub enum Placement {
    /// An executable directive.
    Standalone(TextRange),
    /// A compute or data construct.
    Around(ConstructText),
    /// A `declare` in a function: a data construct that lasts until its block ends.
    RestOfBlock(TextRange),
    /// A `declare` of globals: the function with this name, at the end of the file, runs it.
    Startup(String),
}

/// The text of a construct that has a statement.
#[derive(Clone, Copy, Debug)]
pub struct ConstructText {
    pub directive: TextRange,
    /// The end of the statement that it governs.
    pub end: usize,
}

/// A value, object or array section that host code passes to a launcher, as C expressions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostInput {
    Value(String),
    Object {
        address: String,
        bytes: String,
    },
    /// The dimensions are listed fastest first.
    Section {
        origin: String,
        element_bytes: String,
        dimensions: Vec<Dimension>,
    },
}

/// The fields of an `accx_dim`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub lower: String,
    pub extent: String,
    pub stride: String,
    pub is_indirect: bool,
}

#[derive(Clone, Debug)]
pub struct HostData {
    pub region: ConstructText,
    /// The directive on one line.
    pub text: String,
    pub condition: Option<String>,
    pub if_present: bool,
    pub addresses: Vec<DeviceAddress>,
}

/// One item of `use_device`.
#[derive(Clone, Debug)]
pub struct DeviceAddress {
    /// The item as the user wrote it.
    pub text: String,
    pub data: HostId,
    /// The item itself if it is a pointer, and otherwise its address.
    pub host_address: String,
    /// The name of a new variable that holds the device address.
    pub holder: String,
    /// The pointer variable to shadow with a copy of `holder`. Uses of any other item are rewritten by `replacements`.
    pub hides: Option<String>,
}

impl Dimension {
    /// A dimension that starts at 0, and whose elements are not pointers to rows.
    pub fn new(extent: String, stride: String) -> Dimension {
        Dimension { lower: "0".into(), extent, stride, is_indirect: false }
    }
}

impl HostText {
    pub fn add_input(&mut self, input: HostInput) -> HostId {
        self.inputs.push(input);
        HostId(self.inputs.len() as u32 - 1)
    }

    pub fn input(&self, id: HostId) -> &HostInput {
        &self.inputs[id.0 as usize]
    }
}
