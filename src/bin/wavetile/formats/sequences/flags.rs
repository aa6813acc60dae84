//! The command line's spelling, for the library's messages about options.

use wavetile::{Side, Wording};

pub struct Flags {
    /// The names of the queries' file and of the targets'.
    pub inputs: [String; 2],
}

impl Wording for Flags {
    fn option(&self, name: &str) -> String {
        format!("--{}", name.replace('_', "-"))
    }

    fn value(&self, value: &str) -> String {
        value.into()
    }

    fn setting(&self, name: &str, value: &str) -> String {
        format!("{} {value}", self.option(name))
    }

    fn command(&self, name: &str) -> String {
        format!("`wavetile {name}`")
    }

    fn input(&self, side: Side) -> String {
        self.inputs[usize::from(side == Side::Target)].clone()
    }
}
