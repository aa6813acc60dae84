//! Step patterns, after Sakoe and Chiba (1978), with the names that dtw-python gives them. But for the first, which has
//! kernels of its own, each is a typed rule.

/// The steps that a path may take, and how often each counts a cell's cost `d`. The first cell counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Steps {
    /// East, south or south-east.
    #[default]
    Symmetric1,
    /// The same, but a diagonal step counts `d` twice, so that it has no advantage.
    Symmetric2,
    /// One row down, and 0, 1 or 2 columns across. Each row is matched once.
    Asymmetric,
    /// As `Symmetric2`, but a step east or south must follow a diagonal one. The slope stays between 1/2 and 2.
    SymmetricP1,
    /// South or south-east. Each row has exactly one column, and no column is skipped.
    Monotonic,
}

display_names!(Steps: Symmetric1 "symmetric1", Symmetric2 "symmetric2", Asymmetric "asymmetric", SymmetricP1 "symmetricP1", Monotonic "monotonic");

impl Steps {
    /// Why no path crosses a grid of this shape, whatever its costs and its window. `None` if one can.
    ///
    /// ```
    /// use wavetile::Steps;
    ///
    /// assert!(Steps::Monotonic.obstacle(3, 4, false).unwrap().contains("3 rows reach at most 3 columns"));
    /// assert_eq!(Steps::Monotonic.obstacle(3, 4, true), None);
    /// ```
    pub fn obstacle(self, rows: usize, columns: usize, subsequence: bool) -> Option<String> {
        let twice = |side: usize| side.saturating_mul(2).saturating_sub(1);
        let ((side, own), most, (given, other)) = match self {
            Self::SymmetricP1 if rows > twice(columns) => {
                ((columns, "column"), twice(columns), (rows, "row"))
            }
            Self::Symmetric1 | Self::Symmetric2 => return None,
            _ if subsequence => return None,
            Self::Monotonic => ((rows, "row"), rows, (columns, "column")),
            Self::Asymmetric | Self::SymmetricP1 => ((rows, "row"), twice(rows), (columns, "column")),
        };
        let reach = match side {
            1 => format!("1 {own} reaches only 1 {other}"),
            _ => format!("{side} {own}s reach at most {most} {other}s"),
        };
        (given > most).then(|| format!("with {self} steps, {reach}, and there are {given}"))
    }

    /// The rule over the cost `d`, for borders of `inf`. With a `free_start`, any cell of the first row begins a path.
    pub(crate) fn rule(self, free_start: bool) -> Option<String> {
        let (state, cell) = match self {
            Self::Symmetric1 => return None,
            Self::Symmetric2 => ("", "min(nw + (d + d), d + min(w, n))"),
            Self::Asymmetric => ("skipped = nw;", "d + min(nw, skipped.w, n)"),
            Self::SymmetricP1 => ("slant = nw + (d + d);", "min(slant, d + min(slant.w, slant.n))"),
            Self::Monotonic => ("", "d + min(nw, n)"),
        };
        Some(format!("{state} if({} == 0, d, {cell})", if free_start { "i" } else { "i + j" }))
    }

    /// Whether two series can change places.
    pub(crate) fn is_symmetric(self) -> bool {
        !matches!(self, Self::Asymmetric | Self::Monotonic)
    }

    /// What a value is divided by to compare it with those of other lengths, if the pattern has such a number.
    pub(crate) fn normalizer(self, rows: usize, columns: usize) -> Option<usize> {
        match self {
            Self::Symmetric1 => None,
            Self::Symmetric2 | Self::SymmetricP1 => Some(rows + columns),
            Self::Asymmetric | Self::Monotonic => Some(rows),
        }
    }
}
