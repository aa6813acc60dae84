//! Every kernel entry point, with its tuned shape. `build.rs` generates the entry points from this file,
//! so it depends on nothing.

/// How a walker's threads are laid over a strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Rows that a lane holds in each part of its registers.
    pub rows: usize,
    /// Columns in one step of a lane.
    pub step: usize,
    /// Columns between two hand-offs.
    pub tile: usize,
}

/// Where a cell's inputs come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walker {
    /// Two sequences. Each register holds `parts` cells, and `staged_bytes` are staged for each column.
    Sequence { parts: usize, carry_bytes: usize, staged_bytes: usize },
    /// A matrix.
    Matrix,
}

/// One rule in all its shapes.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    /// The file in `kernels/` that defines `rule`.
    pub source: &'static str,
    pub rule: &'static str,
    pub walker: Walker,
    /// Issue cycles that one register of cells costs a warp.
    pub cycles: f64,
    pub shapes: &'static [Shape],
}

const fn shape(rows: usize, step: usize, tile: usize) -> Shape {
    Shape { rows, step, tile }
}

const PACKED: Family = Family {
    name: "",
    source: "align.cu",
    rule: "",
    walker: Walker::Sequence { parts: 2, carry_bytes: 8, staged_bytes: 4 },
    cycles: 9.0,
    shapes: &[shape(4, 4, 128), shape(8, 2, 128), shape(16, 2, 128), shape(32, 2, 128)],
};
const WIDE: Family = Family {
    walker: Walker::Sequence { parts: 1, carry_bytes: 8, staged_bytes: 4 },
    shapes: &[shape(8, 2, 64), shape(32, 2, 128)],
    ..PACKED
};
const GENERAL: Family = Family { cycles: 20.0, shapes: &[shape(8, 2, 64)], ..WIDE };

/// Alignment, without the local floor and with it.
pub const ALIGN_PACKED: [Family; 2] = [
    Family {
        name: "align_packed",
        rule: "Affine<PackedPositive, ByteProfile, false>",
        cycles: 7.0,
        ..PACKED
    },
    Family { name: "local_packed", rule: "Affine<Packed, ByteProfile, true>", ..PACKED },
];
pub const ALIGN_WIDE: [Family; 2] = [
    Family { name: "align_wide", rule: "Affine<Wide, ByteProfile, false>", ..WIDE },
    Family { name: "local_wide", rule: "Affine<Wide, ByteProfile, true>", ..WIDE },
];
pub const ALIGN_GENERAL: [Family; 2] = [
    Family { name: "align_general", rule: "Affine<Wide, ScoreTable, false>", ..GENERAL },
    Family { name: "local_general", rule: "Affine<Wide, ScoreTable, true>", ..GENERAL },
];

pub const PATH_F32: Family = Family {
    name: "path_f32",
    source: "path.cu",
    rule: "MinPlus<float>",
    walker: Walker::Matrix,
    cycles: 7.0,
    shapes: &[shape(2, 4, 32), shape(4, 4, 32), shape(8, 4, 32)],
};
pub const PATH_F64: Family = Family {
    name: "path_f64",
    rule: "MinPlus<double>",
    cycles: 20.0,
    shapes: &[shape(2, 2, 16), shape(4, 2, 16), shape(8, 2, 16)],
    ..PATH_F32
};

pub fn families() -> Vec<Family> {
    [&ALIGN_PACKED[..], &ALIGN_WIDE, &ALIGN_GENERAL, &[PATH_F32, PATH_F64]].concat()
}

impl Family {
    pub fn entry(&self, shape: Shape) -> String {
        format!("{}_{}x{}x{}", self.name, shape.rows, shape.step, shape.tile)
    }

    pub fn threads(&self) -> usize {
        match self.walker {
            Walker::Sequence { .. } => 32,
            Walker::Matrix => 11 * 32,
        }
    }

    /// The groups of rows in a strip, each a step behind the one above it.
    pub fn places(&self) -> usize {
        match self.walker {
            Walker::Sequence { parts, .. } => 32 * parts,
            Walker::Matrix => 32,
        }
    }

    pub fn strip_rows(&self, shape: Shape) -> usize {
        self.places() * shape.rows
    }

    /// The walker's shared memory. A rule's own comes after it.
    pub fn shared_bytes(&self, shape: Shape) -> usize {
        16 + match self.walker {
            Walker::Sequence { carry_bytes, staged_bytes, .. } => {
                2 * shape.tile * carry_bytes + (shape.tile + self.places() * shape.step) * staged_bytes
            }
            Walker::Matrix => (4 * self.strip_rows(shape) + 2) * 128,
        }
    }

    /// CUDA source for the family's entry points. It fails to compile if the figures above are not the walker's.
    pub fn unit(&self) -> Unit {
        let walker = if self.walker == Walker::Matrix { "MatrixWalker" } else { "SequenceWalker" };
        let mut source = format!("#include \"{}\"\nusing Rule = {};\n", self.source, self.rule);
        for &shape @ Shape { rows, step, tile } in self.shapes {
            let walker = format!("{walker}<Rule, {rows}, {step}, {tile}>");
            let (entry, threads) = (self.entry(shape), self.threads());
            source += &format!(
                "static_assert({walker}::THREADS == {threads} && {walker}::STRIP == {});\n\
                 static_assert(sizeof(Shared<{walker}>) == {});\n\
                 KERNEL({entry}, {threads}, Job<Rule>) {{ run_schedule<{walker}>(job); }}\n",
                self.strip_rows(shape),
                self.shared_bytes(shape),
            );
        }
        Unit { name: self.name.into(), source }
    }
}

/// One translation unit, which becomes one module that is loaded on first use.
pub struct Unit {
    pub name: String,
    pub source: String,
}

pub fn units() -> Vec<Unit> {
    families().iter().map(Family::unit).collect()
}
