//! What build.rs compiled: `FATBINS` by unit name, `OLDEST_CAPABILITY` and `TOOLKIT_MAJOR`.

include!(concat!(env!("OUT_DIR"), "/built.rs"));
