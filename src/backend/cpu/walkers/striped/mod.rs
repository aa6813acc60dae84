//! The walker for alignment: a strip's column lies striped over the lanes, and moves east.
//!
//! Lane `l` owns the `depth` rows from `l * depth` on, and vector `r` holds row `r` of every lane (Farrar, 2007).
//! All lanes are in one column, so its pair scores are one run of vectors, whatever the matrix.
//!
//! Within a tile, a lane holds `score - ground + extend * (i + j)`, with `i` and `j` counted from the tile's
//! corner. The *ground* is a score below all of the tile's, and keeps lanes narrow however high scores climb. The
//! *tilt* pays for every gap letter in advance, which leaves
//!
//! ```text
//! E[i, j] = max(E[i, j-1], H[i, j-1] - open)
//! F[i, j] = max(F[i-1, j], H[i-1, j] - open)
//! H[i, j] = max(H[i-1, j-1] + pair(i, j) + 2 * extend, E[i, j], F[i, j])
//! ```
//!
//! So F is a running maximum. Each lane first runs it over its own rows. A scan then gives each lane its *carry*,
//! the F from the rows above it, which is applied as the next column reads this one. No step depends on the data.
//!
//! A gap that runs south and then east costs as much as one that runs east and then south. So H is exact even if E
//! never opens from F, and then one subtraction serves both. E is made exact once, in a tile's last column.
//!
//! With two pieces, the tilt is the long one's extension cost, and the long piece is the one above. The short piece's
//! E and F also *decay* at each step, by what the tilt leaves unpaid. So its carry soon falls behind, and is applied
//! at once to the few rows that it can reach. The long piece in turn wins no short gap. So within a *block* of a few
//! rows H does without its F, which joins the carry between blocks. That spares a maximum in each row.

mod descent;
mod frame;
mod profiles;
mod table;
mod walker;

pub(crate) use self::walker::{Striped, TILE_WIDTH, holds_strip};
