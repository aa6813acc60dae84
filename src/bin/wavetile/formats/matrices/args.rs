//! The options for reading a matrix file.

use super::nodata::{Marker, NoDataArg};
use super::text::TextArgs;

/// How to read a matrix file, where the file leaves it open.
#[derive(clap::Args, Default)]
pub struct ReadArgs {
    /// Take cells that hold V, which may be nan, as no-data, beside those that a TIFF marks; `none` ignores its marks
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub(super) nodata: Option<NoDataArg>,

    /// The page or band to read of an image that has several, counted from 0
    #[arg(long, value_name = "N")]
    pub page: Option<usize>,

    #[command(flatten)]
    pub text: TextArgs,
}

impl ReadArgs {
    /// The options for X and those for Y.
    pub fn for_each_of_two(&self) -> [Self; 2] {
        self.text.for_each_of_two().map(|text| Self { text, ..*self })
    }

    pub(super) fn heeds_marks(&self) -> bool {
        !matches!(self.nodata, Some(NoDataArg::None))
    }

    pub(super) fn marker(&self) -> Option<Marker> {
        match self.nodata? {
            NoDataArg::Also(marker) => Some(marker),
            NoDataArg::None => None,
        }
    }
}
