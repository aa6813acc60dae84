//! The tokens of a rule, and the faults that name a place in it.

use crate::error::Error;

pub(super) struct Scanner<'a> {
    /// Says which text this is.
    role: &'static str,
    text: &'a str,
    /// The end of `text` that is not yet read. It never starts with white space.
    pub rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(role: &'static str, text: &'a str) -> Self {
        Self { role, text, rest: text.trim_start() }
    }

    pub fn advance<'t>(&mut self, token: &'t str) -> &'t str {
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    pub fn take(&mut self, symbol: &str) -> bool {
        self.take_any(&[(symbol, ())]).is_some()
    }

    pub fn take_any<M: Copy>(&mut self, symbols: &[(&str, M)]) -> Option<M> {
        let &(symbol, meaning) = symbols.iter().find(|(symbol, _)| self.rest.starts_with(symbol))?;
        self.advance(symbol);
        Some(meaning)
    }

    /// One letter in quotes.
    pub fn take_letter(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let (open, letter, close) = (chars.next()?, chars.next()?, chars.next()?);
        (open == close && matches!(open, '\'' | '"')).then(|| {
            self.rest = chars.as_str().trim_start();
            letter
        })
    }

    /// The `NAME =` that may begin a statement.
    pub fn take_head(&mut self) -> Option<&'a str> {
        let name = leading_name(self.rest);
        let after = self.rest[name.len()..].trim_start().strip_prefix('=')?;
        (!name.is_empty() && !after.starts_with('=')).then(|| {
            self.rest = after.trim_start();
            name
        })
    }

    /// The name of each statement from here on. A statement may read the neighbours of a later one.
    pub fn heads(&self) -> Vec<Option<&'a str>> {
        let (mut scanner, mut heads) = (Self { ..*self }, Vec::new());
        while !scanner.rest.is_empty() {
            heads.push(scanner.take_head());
            while let Some(next) = scanner.rest.chars().next()
                && !scanner.take(";")
            {
                if scanner.take_letter().is_none() {
                    scanner.advance(next.encode_utf8(&mut [0; 4]));
                }
            }
        }
        heads
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match (self.rest.chars().next(), leading_name(self.rest)) {
            (None, _) => "the end".into(),
            (Some('='), _) => "`=`; equality is `==`, and `;` parts statements".into(),
            (Some('['), _) => "`[`; only the name of a series takes an index".into(),
            (Some('\'' | '"'), _) => "a quote; a letter is one character, as in 'A'".into(),
            (Some('&' | '|'), _) | (_, "and" | "or") => {
                "logic; for `and` multiply tests, for `or` add them".into()
            }
            (Some(symbol), "") if !symbol.is_ascii_graphic() => format!("U+{:04X}", u32::from(symbol)),
            (Some(symbol), "") => format!("`{symbol}`"),
            (_, name) => format!("`{name}`"),
        };
        self.fault(self.rest, format!("expected {wanted}, but found {found}"))
    }

    /// `from` is the end of the text, from the place at fault.
    pub fn fault(&self, from: &str, fault: impl Into<String>) -> Error {
        let position = self.text[..self.text.len() - from.len()].chars().count();
        Error::Rule { input: self.role, text: self.text.into(), position, reason: fault.into() }
    }
}

pub(super) fn leading_name(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| !(c == '_' || c.is_alphabetic() || at > 0 && c.is_ascii_digit());
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

/// What looks like a number, valid or not.
pub(super) fn leading_number(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| match c {
        '0'..='9' | '.' => false,
        'e' | 'E' => at == 0,
        '+' | '-' => !text[..at].ends_with(['e', 'E']),
        _ => true,
    };
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

pub(super) fn unknown<'n>(kind: &str, name: &str, known: impl Iterator<Item = &'n str>) -> String {
    let known: Vec<_> = known.collect();
    let distance = |other: &&&str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().min_by_key(distance).filter(|nearest| distance(nearest) < name.len().max(1));
    let guess = nearest.map_or(String::new(), |nearest| format!("did you mean `{nearest}`? "));
    format!("unknown {kind} `{name}`; {guess}known {kind}s: {}", known.join(", "))
}
