//! The CUDA source of a family's entry points.

use std::ops::Range;

use super::alignments::FUSED_FROM;
use super::family::{KernelConfig, KernelFamily, WalkerKind};

/// One translation unit, which becomes one module that is loaded on first use.
pub struct Unit {
    pub name: String,
    pub source: String,
    /// Of the cards that choose it, times ten.
    pub capabilities: Range<u32>,
}

pub const EVERY_CARD: Range<u32> = 0..u32::MAX;

impl KernelFamily {
    /// CUDA source for the family's entry points. It fails to compile if the figures above are not the walker's.
    pub fn unit(&self) -> Unit {
        let mut source = format!("#include \"{}\"\nusing Rule = {};\n", self.source, self.rule);
        for &config @ KernelConfig { rows, step, tile, .. } in self.configs {
            let (entry, warps, strip) = (self.entry(config), self.warps(config), self.strip_rows(config));
            let threads = 32 * warps;
            let walker = match self.walker {
                WalkerKind::Sequence { .. } => {
                    format!("SequenceWalker<Rule, {rows}, {step}, {tile}, {warps}>")
                }
                WalkerKind::Matrix => format!("MatrixWalker<Rule, {rows}, {step}, {tile}>"),
                WalkerKind::Batch { .. } => format!("BatchWalker<Rule, {rows}, {step}>"),
                WalkerKind::Stencil { depth, .. } => format!("StencilWalker<Rule, {tile}, {depth}>"),
                WalkerKind::Pairs => format!("PairWalker<Rule, {rows}, {step}>"),
                WalkerKind::Trellis { is_reverse, .. } => format!("TrellisWalker<Rule, {is_reverse}>"),
                WalkerKind::Myers => "MyersWalker<Rule>".into(),
                WalkerKind::Residual => "ResidualWalker<Rule>".into(),
                WalkerKind::Front => "FrontWalker<Rule>".into(),
                WalkerKind::Correction => "CorrectionWalker<Rule>".into(),
                WalkerKind::Rectangles => "RectangleWalker<Rule>".into(),
                WalkerKind::Elements => "ElementWalker<Rule>".into(),
            };
            source +=
                &format!("static_assert({walker}::THREADS == {threads} && {walker}::STRIP == {strip});\n");
            let runs_on =
                |params| format!("KERNEL({entry}, {threads}, {params}) {{ {walker}::run(params); }}\n");
            let fits = format!("static_assert({walker}::SHARED_BYTES == {});\n", self.shared_bytes(config));
            source += &match self.walker {
                WalkerKind::Batch { parts, carry_bytes } => format!(
                    "static_assert(Rule::PARTS == {parts} && sizeof(Rule::Carry) == {carry_bytes});\n{}",
                    runs_on("BatchParams<Rule>")
                ),
                WalkerKind::Stencil { .. } | WalkerKind::Residual => {
                    fits + &runs_on("StencilParams<Rule::Cell>")
                }
                WalkerKind::Front | WalkerKind::Correction => fits + &runs_on("FrontParams<Rule::Cell>"),
                WalkerKind::Myers => runs_on("BatchParams<Rule>"),
                WalkerKind::Pairs => runs_on("PairParams<Rule::Real>"),
                WalkerKind::Trellis { .. } => format!(
                    "static_assert(sizeof({walker}::Shared) <= {});\n{}",
                    self.shared_bytes(config),
                    runs_on("TrellisParams<Rule::Real>")
                ),
                WalkerKind::Rectangles => runs_on("ChainParams<Rule>"),
                WalkerKind::Elements => runs_on("ElementParams"),
                _ => format!(
                    "static_assert(sizeof(Shared<{walker}>) == {});\n\
                     KERNEL({entry}, {}, ChainParams<Rule>) {{ run_schedule<{walker}>(params); }}\n",
                    self.shared_bytes(config),
                    threads * self.sharers(config)
                ),
            };
        }
        let capabilities = match self.rule {
            rule if rule.contains("Halves") => 0..10 * FUSED_FROM,
            rule if rule.contains("Shorts") => 10 * FUSED_FROM..u32::MAX,
            _ => EVERY_CARD,
        };
        Unit { name: self.name.into(), source, capabilities }
    }
}
