//! Integer expressions such as `2 * (i / 8 % 8) + j / 128`, for assembly text and layout files.
//!
//! An expression consists of decimal or `0x` literals, identifiers, parentheses, unary `-` and the
//! binary operators `+ - * / % ^`, with C's precedence. Arithmetic is checked and 64-bit signed.
//! `/` and `%` are Euclidean, and `^` is exclusive or.
//!
//! ```
//! use fimdram_trace::expression::Expression;
//!
//! let expression = Expression::parse("2 * i + j % 4", &["i", "j"])?;
//! assert_eq!(expression.evaluate(&[10, 7]), Some(23));
//! # Ok::<(), fimdram_trace::expression::ParseError>(())
//! ```

/// The maximum number of tokens that [`Expression::parse`] accepts.
pub const MAX_TOKENS: usize = 256;
/// The maximum number of characters of source text that an error message quotes.
const MAX_QUOTED_CHARS: usize = 24;

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    /// `^`
    Xor,
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, Euclidean.
    Divide,
    /// `%`, Euclidean.
    Remainder,
}

impl BinaryOperator {
    /// Returns the operator that `token` denotes and its precedence. Higher binds tighter.
    fn parse_token(token: &str) -> Option<(BinaryOperator, u8)> {
        Some(match token {
            "^" => (Self::Xor, 0),
            "+" => (Self::Add, 1),
            "-" => (Self::Subtract, 1),
            "*" => (Self::Multiply, 2),
            "/" => (Self::Divide, 2),
            "%" => (Self::Remainder, 2),
            _ => return None,
        })
    }

    #[inline]
    fn apply_checked(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Xor => Some(left ^ right),
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div_euclid(right),
            Self::Remainder => left.checked_rem_euclid(right),
        }
    }
}

/// An expression tree with identifiers resolved and constant subexpressions folded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    /// A literal or a folded subexpression.
    Constant(i64),
    /// An index into the variables that are passed to [`Expression::evaluate`].
    Variable(usize),
    /// An operator with its left and right operands. Unary `-x` is `0 - x`.
    Binary(BinaryOperator, Box<[Expression; 2]>),
}

/// A parse error and its location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct ParseError {
    /// The byte offset of the offending token in the source text.
    pub offset: usize,
    /// The reason that the token at `offset` was rejected.
    pub kind: ParseErrorKind,
}

/// The cause of a [`ParseError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseErrorKind {
    /// A syntax error.
    #[error("expected {expected}, found {found}")]
    UnexpectedToken {
        /// The tokens that the grammar allows.
        expected: &'static str,
        /// The actual token, quoted.
        found: String,
    },
    /// An identifier does not resolve.
    #[error("undefined identifier `{0}`")]
    UndefinedIdentifier(String),
    /// A constant subexpression has no 64-bit value.
    #[error("64-bit overflow or division by zero in a constant expression")]
    Arithmetic,
    /// Parentheses and unary `-` nest deeper than this limit.
    #[error("nesting depth exceeds the maximum of {0}")]
    TooDeep(usize),
    /// The expression has more tokens than this limit.
    #[error("expression exceeds the maximum of {0} tokens")]
    TooManyTokens(usize),
}

/// Size limits, which bound the recursion depth of parsing and evaluation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The maximum nesting depth of parentheses and unary `-`.
    pub max_depth: usize,
    pub max_tokens: usize,
}

impl Expression {
    /// Parses all of `text`, up to [`MAX_TOKENS`] tokens. `variable_names[i]` resolves to
    /// `Variable(i)`.
    pub fn parse(text: &str, variable_names: &[impl AsRef<str>]) -> Result<Self, ParseError> {
        let resolve = |name: &str| {
            variable_names.iter().position(|other| other.as_ref() == name).map(Self::Variable)
        };
        let limits = Limits { max_depth: MAX_TOKENS, max_tokens: MAX_TOKENS };
        let mut parser = Parser::new(text, limits, &resolve);
        let expression = parser.parse_binary(0, 0)?;
        parser.token.is_empty().ok_or_else(|| parser.build_syntax_error("one of + - * / % ^"))?;
        Ok(expression)
    }

    /// Parses the longest expression at the start of `text`. Returns it and the remaining text,
    /// without leading whitespace. `resolve` maps an identifier to its definition.
    pub(crate) fn parse_prefix<'a>(
        text: &'a str,
        limits: Limits,
        resolve: &dyn Fn(&str) -> Option<Expression>,
    ) -> Result<(Self, &'a str), ParseError> {
        let mut parser = Parser::new(text, limits, resolve);
        let expression = parser.parse_binary(0, 0)?;
        Ok((expression, &text[parser.offset..]))
    }

    /// Evaluates with `Variable(i)` bound to `variables[i]`. Returns `None` on overflow or division
    /// by zero.
    ///
    /// # Panics
    /// If a variable index is out of bounds for `variables`.
    pub fn evaluate(&self, variables: &[i64]) -> Option<i64> {
        self.evaluate_with(&|index| variables[index])
    }

    /// Like [`Expression::evaluate`], with `Variable(i)` bound to `get_variable(i)`.
    pub fn evaluate_with(&self, get_variable: &impl Fn(usize) -> i64) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Variable(index) => Some(get_variable(*index)),
            Self::Binary(operator, operands) => operator.apply_checked(
                operands[0].evaluate_with(get_variable)?,
                operands[1].evaluate_with(get_variable)?,
            ),
        }
    }
}

fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns whether `name` is a valid identifier: letters, digits and `_`, with no leading digit.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_word_char)
}

/// Returns `text` without its `0x` or `0X` prefix, or `None` if it has neither.
pub(crate) fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Quotes `token` for an error message: escaped, and truncated to [`MAX_QUOTED_CHARS`].
pub(crate) fn quote_token(token: &str) -> String {
    format!("`{}`", String::from_iter(token.chars().take(MAX_QUOTED_CHARS)).escape_debug())
}

/// A precedence-climbing parser with one token of lookahead.
struct Parser<'a> {
    text: &'a str,
    limits: Limits,
    resolve: &'a dyn Fn(&str) -> Option<Expression>,
    /// The lookahead token: a word or one other character. Empty at the end of `text`.
    token: &'a str,
    /// The byte offset of `token` in `text`.
    offset: usize,
    consumed_token_count: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, limits: Limits, resolve: &'a dyn Fn(&str) -> Option<Expression>) -> Self {
        let mut parser =
            Parser { text, limits, resolve, token: "", offset: 0, consumed_token_count: 0 };
        parser.scan_token();
        parser
    }

    fn scan_token(&mut self) {
        let rest = self.text[self.offset + self.token.len()..].trim_start();
        let word_length = rest.find(|next| !is_word_char(next)).unwrap_or(rest.len());
        self.token = &rest[..word_length.max(rest.chars().next().map_or(0, char::len_utf8))];
        self.offset = self.text.len() - rest.len();
    }

    fn consume_token(&mut self) -> Result<(), ParseError> {
        if self.consumed_token_count == self.limits.max_tokens {
            return Err(self.build_error(ParseErrorKind::TooManyTokens(self.limits.max_tokens)));
        }
        self.consumed_token_count += 1;
        self.scan_token();
        Ok(())
    }

    fn build_error(&self, kind: ParseErrorKind) -> ParseError {
        ParseError { offset: self.offset, kind }
    }

    fn build_syntax_error(&self, expected: &'static str) -> ParseError {
        let found = match self.token {
            "" => "the end of the expression".into(),
            token => quote_token(token),
        };
        self.build_error(ParseErrorKind::UnexpectedToken { expected, found })
    }

    /// Parses operands joined by operators of at least `min_precedence`, at nesting `depth`.
    fn parse_binary(&mut self, min_precedence: u8, depth: usize) -> Result<Expression, ParseError> {
        let mut left = self.parse_operand(depth)?;
        while let Some((operator, precedence)) = BinaryOperator::parse_token(self.token)
            && precedence >= min_precedence
        {
            let offset = self.offset;
            self.consume_token()?;
            left = fold_binary(operator, left, self.parse_binary(precedence + 1, depth)?, offset)?;
        }
        Ok(left)
    }

    fn parse_operand(&mut self, depth: usize) -> Result<Expression, ParseError> {
        if depth > self.limits.max_depth {
            return Err(self.build_error(ParseErrorKind::TooDeep(self.limits.max_depth)));
        }
        let operand = match self.token {
            "-" => {
                let offset = self.offset;
                self.consume_token()?;
                let right = self.parse_operand(depth + 1)?;
                let zero = Expression::Constant(0);
                return fold_binary(BinaryOperator::Subtract, zero, right, offset);
            }
            "(" => {
                self.consume_token()?;
                let inner = self.parse_binary(0, depth + 1)?;
                (self.token == ")").ok_or_else(|| self.build_syntax_error("`)`"))?;
                inner
            }
            name if is_identifier(name) => (self.resolve)(name).ok_or_else(|| {
                self.build_error(ParseErrorKind::UndefinedIdentifier(name.into()))
            })?,
            literal => strip_hex_prefix(literal)
                .map_or_else(|| literal.parse(), |digits| i64::from_str_radix(digits, 16))
                .map(Expression::Constant)
                .map_err(|_| self.build_syntax_error("a 64-bit integer or an identifier"))?,
        };
        self.consume_token().map(|()| operand)
    }
}

/// Builds a binary node, or a constant if both operands are constants. `offset` locates `operator`.
fn fold_binary(
    operator: BinaryOperator,
    left: Expression,
    right: Expression,
    offset: usize,
) -> Result<Expression, ParseError> {
    match (left, right) {
        (Expression::Constant(left), Expression::Constant(right)) => operator
            .apply_checked(left, right)
            .map(Expression::Constant)
            .ok_or(ParseError { offset, kind: ParseErrorKind::Arithmetic }),
        (left, right) => Ok(Expression::Binary(operator, Box::new([left, right]))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate_text(text: &str) -> Result<Option<i64>, ParseError> {
        Ok(Expression::parse(text, &["i", "j2", "é"])?.evaluate(&[77, 5, 3]))
    }

    #[test]
    fn applies_c_precedence_and_euclidean_division() {
        let cases = [
            ("2 * (i / 8 % 8) + j2 % 2", 3),
            ("i - j2 - 2", 70),
            ("i % 4 ^ j2 + 1", 7),
            ("0x1F+-j2", 26),
            ("(j2 - 6) % 4", 3),
            (" -j2 / 2 * é ", -9),
        ];
        for (text, expected) in cases {
            assert_eq!(evaluate_text(text), Ok(Some(expected)), "{text}");
        }
    }

    #[test]
    fn detects_overflow_and_division_by_zero() {
        assert_eq!(evaluate_text("i / (j2 - 5)"), Ok(None));
        assert_eq!(evaluate_text("i * 0x7FFFFFFFFFFFFFFF"), Ok(None));
        let expected = ParseError { offset: 6, kind: ParseErrorKind::Arithmetic };
        assert_eq!(evaluate_text("i + 1 / 0"), Err(expected));
    }

    #[test]
    fn reports_offset_of_syntax_error() {
        let cases = [
            ("", 0),
            ("i +", 3),
            ("(i", 2),
            ("i)", 1),
            ("k", 0),
            ("i j2", 2),
            ("i // 2", 3),
            ("1.5", 1),
        ];
        for (text, offset) in cases {
            assert_eq!(evaluate_text(text).unwrap_err().offset, offset, "{text}");
        }
    }

    #[test]
    fn enforces_token_limit() {
        assert_eq!(evaluate_text(&("-".repeat(MAX_TOKENS - 1) + "i")), Ok(Some(-77)));
        for text in ["-".repeat(MAX_TOKENS) + "i", "(".repeat(100_000)] {
            let kind = evaluate_text(&text).unwrap_err().kind;
            assert_eq!(kind, ParseErrorKind::TooManyTokens(MAX_TOKENS));
        }
    }
}
