//! From a rule's text to its [`Tree`], by recursive descent.
//!
//! ```text
//! rule    = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//! sum     = product {("+" | "-") product}
//! product = signed {("*" | "/") signed}
//! signed  = ("+" | "-") signed | atom [("^" | "**") number]
//! atom    = number | name | function "(" rule {"," rule} ")" | "(" rule ")"
//! ```

use super::tree::{Binary, Comparison, Tree, Unary, Variable};
use crate::error::{Error, Result};

/// In characters. With the next two, it bounds the stack and the time that a kernel takes to compile.
const LONGEST_RULE: usize = 1000;
const DEEPEST_NESTING: usize = 32;
const HIGHEST_POWER: u32 = 16;

#[derive(Clone, Copy)]
enum Function {
    Of1(Unary),
    OfMany(Binary),
    If,
}

const FUNCTIONS: [(&str, Function); 7] = [
    ("min", Function::OfMany(Binary::Min)),
    ("max", Function::OfMany(Binary::Max)),
    ("abs", Function::Of1(Unary::Abs)),
    ("sqrt", Function::Of1(Unary::Sqrt)),
    ("exp", Function::Of1(Unary::Exp)),
    ("log", Function::Of1(Unary::Log)),
    ("if", Function::If),
];

static BUILT_IN: [(&str, Tree); 6] = [
    ("n", Tree::Variable(Variable::North)),
    ("w", Tree::Variable(Variable::West)),
    ("nw", Tree::Variable(Variable::NorthWest)),
    ("i", Tree::Variable(Variable::I)),
    ("j", Tree::Variable(Variable::J)),
    ("inf", Tree::Literal(f64::INFINITY)),
];

/// Each symbol's meaning, and whether its operands change places. Longer symbols come first.
const COMPARISONS: [(&str, (Comparison, bool)); 6] = [
    ("<=", (Comparison::AtMost, false)),
    (">=", (Comparison::AtMost, true)),
    ("==", (Comparison::Equal, false)),
    ("!=", (Comparison::Unequal, false)),
    ("<", (Comparison::Less, false)),
    (">", (Comparison::Less, true)),
];

/// Why `name` cannot be bound, if it cannot.
pub(crate) fn objection_to(name: &str) -> Option<&'static str> {
    if name.is_empty() || leading_name(name) != name {
        Some("a name is a letter or `_`, and then letters, digits and `_`")
    } else if find(&FUNCTIONS, name).is_some() || find(&BUILT_IN, name).is_some() {
        Some("it already has a meaning in rules")
    } else {
        None
    }
}

/// `role` says which text this is. A number above `largest` is refused.
pub(crate) fn parse(
    role: &'static str,
    text: &str,
    names: &[(String, Variable)],
    largest: f64,
) -> Result<Tree> {
    let mut parser = Parser { role, text, rest: text.trim_start(), names, largest, depth: 0 };
    if let Some((excess, _)) = text.char_indices().nth(LONGEST_RULE) {
        return Err(parser.fault(&text[excess..], format!("the limit is {LONGEST_RULE} characters")));
    }
    let tree = parser.rule()?;
    if parser.rest.is_empty() { Ok(tree) } else { Err(parser.expected("an operator")) }
}

/// The values of a comparison.
const TRUE: Tree = Tree::Literal(1.0);
const FALSE: Tree = Tree::Literal(0.0);

/// Any number but 0 is true. A comparison chooses by itself, without first becoming a number.
fn choose([test, then, otherwise]: [Tree; 3]) -> Tree {
    let (comparison, [a, b, ..]) = match test {
        Tree::If(comparison, operands) if operands[2..] == [TRUE, FALSE] => (comparison, *operands),
        number => return Tree::If(Comparison::Unequal, [number, FALSE, then, otherwise].into()),
    };
    Tree::If(comparison, [a, b, then, otherwise].into())
}

struct Parser<'a> {
    role: &'static str,
    text: &'a str,
    /// The end of `text` that is not yet read. It never starts with white space.
    rest: &'a str,
    names: &'a [(String, Variable)],
    largest: f64,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn rule(&mut self) -> Result<Tree> {
        let left = self.sum()?;
        let Some((comparison, swapped)) = self.take_any(&COMPARISONS) else { return Ok(left) };
        let (right, next) = (self.sum()?, self.rest);
        if self.take_any(&COMPARISONS).is_some() {
            return Err(self.fault(next, "comparisons do not chain; write (a < b) * (b < c)".into()));
        }
        let (a, b) = if swapped { (right, left) } else { (left, right) };
        Ok(Tree::If(comparison, [a, b, TRUE, FALSE].into()))
    }

    fn sum(&mut self) -> Result<Tree> {
        self.chain(&[("+", Binary::Add), ("-", Binary::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<Tree> {
        self.chain(&[("*", Binary::Multiply), ("/", Binary::Divide)], Self::signed)
    }

    fn chain(
        &mut self,
        operators: &[(&str, Binary)],
        operand: fn(&mut Self) -> Result<Tree>,
    ) -> Result<Tree> {
        let mut left = operand(self)?;
        while let Some(operation) = self.take_any(operators) {
            left = Tree::Fold(operation, vec![left, operand(self)?]);
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Tree> {
        if let Some(negative) = self.take_any(&[("-", true), ("+", false)]) {
            let tree = self.nested(Self::signed)?;
            return Ok(if negative { Tree::Unary(Unary::Negate, tree.into()) } else { tree });
        }
        let base = self.atom()?;
        if !self.take("^") && !self.take("**") {
            return Ok(base);
        }
        let start = self.rest;
        match self.advance(leading_number(start)).parse() {
            Ok(exponent @ 1..=HIGHEST_POWER) => Ok(Tree::Power(base.into(), exponent)),
            _ => Err(self.fault(
                start,
                format!(
                    "a power is a whole number from 1 to {HIGHEST_POWER}; for others write exp(p * log(x))"
                ),
            )),
        }
    }

    fn atom(&mut self) -> Result<Tree> {
        let start = self.rest;
        if self.take("(") {
            let inside = self.nested(Self::rule)?;
            return if self.take(")") { Ok(inside) } else { Err(self.expected("an operator or `)`")) };
        }
        match (leading_name(start), leading_number(start)) {
            ("", "") => Err(self.expected("a number, a name or `(`")),
            ("", digits) => match self.advance(digits).parse() {
                Ok(value) if value <= self.largest => Ok(Tree::Literal(value)),
                Ok(_) => Err(self.fault(start, format!("{digits} is too large for the precision"))),
                Err(_) => Err(self.fault(start, format!("`{digits}` is not a number"))),
            },
            (name, _) => {
                self.advance(name);
                if self.take("(") { self.call(start, name) } else { self.value(start, name) }
            }
        }
    }

    fn value(&self, start: &str, name: &str) -> Result<Tree> {
        let bound = find(self.names, name).map(|&variable| Tree::Variable(variable));
        bound.or_else(|| find(&BUILT_IN, name).cloned()).ok_or_else(|| {
            if find(&FUNCTIONS, name).is_some() {
                return self.expected(&format!("`(` after `{name}`"));
            }
            let bound = self.names.iter().map(|(name, _)| name.as_str());
            self.fault(start, unknown("name", name, bound.chain(BUILT_IN.iter().map(|(name, _)| *name))))
        })
    }

    /// Goes on from after the `(`.
    fn call(&mut self, start: &str, name: &str) -> Result<Tree> {
        let Some(&function) = find(&FUNCTIONS, name) else {
            return Err(self.fault(start, unknown("function", name, FUNCTIONS.iter().map(|(name, _)| *name))));
        };
        let mut operands = vec![self.nested(Self::rule)?];
        while self.take(",") {
            operands.push(self.nested(Self::rule)?);
        }
        if !self.take(")") {
            return Err(self.expected("an operator, `,` or `)`"));
        }
        let count = operands.len();
        let takes = |wanted| self.fault(start, format!("`{name}` takes {wanted}, not {count}"));
        match function {
            Function::Of1(operation) if count == 1 => Ok(Tree::Unary(operation, operands.remove(0).into())),
            Function::Of1(_) => Err(takes("1 argument")),
            Function::OfMany(_) if count == 1 => Err(takes("2 or more arguments")),
            Function::OfMany(operation) => Ok(Tree::Fold(operation, operands)),
            Function::If => operands.try_into().map(choose).map_err(|_| takes("3 arguments")),
        }
    }

    fn nested(&mut self, inside: fn(&mut Self) -> Result<Tree>) -> Result<Tree> {
        if self.depth == DEEPEST_NESTING {
            return Err(self.fault(self.rest, format!("the limit is {DEEPEST_NESTING} levels of nesting")));
        }
        self.depth += 1;
        let parsed = inside(self);
        self.depth -= 1;
        parsed
    }

    fn advance<'t>(&mut self, token: &'t str) -> &'t str {
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.take_any(&[(symbol, ())]).is_some()
    }

    fn take_any<M: Copy>(&mut self, symbols: &[(&str, M)]) -> Option<M> {
        let &(symbol, meaning) = symbols.iter().find(|(symbol, _)| self.rest.starts_with(symbol))?;
        self.advance(symbol);
        Some(meaning)
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match (self.rest.chars().next(), leading_name(self.rest)) {
            (None, _) => "the end".into(),
            (Some('='), _) => "`=`; equality is `==`".into(),
            (Some('['), _) => {
                "`[`; a name needs no index, since it stands for its element at this cell".into()
            }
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
    fn fault(&self, from: &str, fault: String) -> Error {
        let position = self.text[..self.text.len() - from.len()].chars().count();
        Error::Rule { input: self.role, text: self.text.into(), position, reason: fault }
    }
}

fn find<'t, M>(table: &'t [(impl AsRef<str>, M)], name: &str) -> Option<&'t M> {
    table.iter().find(|(known, _)| known.as_ref() == name).map(|(_, meaning)| meaning)
}

fn leading_name(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| !(c == '_' || c.is_alphabetic() || at > 0 && c.is_ascii_digit());
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

/// What looks like a number, valid or not.
fn leading_number(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| match c {
        '0'..='9' | '.' => false,
        'e' | 'E' => at == 0,
        '+' | '-' => !text[..at].ends_with(['e', 'E']),
        _ => true,
    };
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

fn unknown<'n>(kind: &str, name: &str, known: impl Iterator<Item = &'n str>) -> String {
    let known: Vec<_> = known.collect();
    let distance = |other: &&&str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().min_by_key(distance).filter(|nearest| distance(nearest) < name.len().max(1));
    let guess = nearest.map_or(String::new(), |nearest| format!("did you mean `{nearest}`? "));
    format!("unknown {kind} `{name}`; {guess}known {kind}s: {}", known.join(", "))
}
