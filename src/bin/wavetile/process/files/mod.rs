//! Opening inputs and replacing outputs, alike for every command.

mod draft;
mod gzip;
mod input;
mod mapped;
mod output;
#[cfg(unix)]
mod pipe;

pub use draft::{lock_drafts, remove_drafts, sync_outputs};
pub use input::{
    Stream, decode_text, display_name, is_standard_stream, open_input, open_text, peek, validate_inputs,
};
pub use mapped::map;
#[cfg(unix)]
pub use mapped::message_for_fault_at;
pub use output::OutputFile;
