//! A minimal loop IR with a reference interpreter and an MLIR printer. It shares no code with the
//! compiler.

use std::fmt::Write;

/// `constant + Σ coefficient * induction_variable`
#[derive(Clone, Debug, Default)]
pub struct AffineExpr {
    pub constant: i64,
    pub terms: Vec<(i64, usize)>,
}

/// A buffer element: the buffer index and one subscript per dimension.
#[derive(Clone, Debug)]
pub struct ElementRef(pub usize, pub Vec<AffineExpr>);

/// An operation. Induction variables and floats share one value numbering.
#[derive(Clone, Debug)]
pub enum Op {
    Constant(usize, i64),
    Binary(usize, &'static str, usize, usize),
    Load(usize, ElementRef),
    Store(usize, ElementRef),
    /// Allocates a buffer whose lifetime is one iteration.
    Allocate(usize),
    ForLoop(ForLoop),
    /// Runs the first block if all expressions are non-negative, and otherwise the second.
    If(Vec<AffineExpr>, [Vec<Op>; 2]),
    /// Runs the block if the float is positive.
    IfPositive(usize, Vec<Op>),
}

#[derive(Clone, Debug)]
pub struct ForLoop {
    pub induction_variable: usize,
    pub lower_bound: AffineExpr,
    /// The exclusive upper bound is the minimum of these.
    pub upper_bounds: Vec<AffineExpr>,
    pub step: i64,
    /// The loop-carried value (also the loop's result), its initial value and its yielded value.
    pub carried: Option<[usize; 3]>,
    pub body: Vec<Op>,
}

/// A function of memrefs. It writes to some of its arguments.
#[derive(Debug)]
pub struct Function {
    /// The shapes of the arguments, followed by those of the allocated buffers.
    pub shapes: Vec<Vec<usize>>,
    pub argument_count: usize,
    pub value_count: usize,
    pub body: Vec<Op>,
}

/// An integer with the sum of its terms' magnitudes, which bounds every partial result.
#[derive(Clone, Copy, Default)]
pub struct BoundedInteger {
    pub value: f64,
    pub magnitude: f64,
}

impl BoundedInteger {
    pub fn new(value: i64) -> BoundedInteger {
        BoundedInteger { value: value as f64, magnitude: value.abs() as f64 }
    }
}

pub struct Interpreter<'a> {
    function: &'a Function,
    values: Vec<BoundedInteger>,
    pub buffers: Vec<Vec<BoundedInteger>>,
    /// The maximum magnitude of any computed value.
    pub max_magnitude: f64,
}

impl Interpreter<'_> {
    fn evaluate_affine(&self, expr: &AffineExpr) -> i64 {
        expr.constant
            + expr
                .terms
                .iter()
                .map(|&(coefficient, i)| coefficient * self.values[i].value as i64)
                .sum::<i64>()
    }

    fn get_element_mut(
        &mut self,
        ElementRef(buffer, subscripts): &ElementRef,
    ) -> &mut BoundedInteger {
        let extents = subscripts.iter().zip(&self.function.shapes[*buffer]);
        let linear_index = extents.fold(0, |offset, (subscript, extent)| {
            offset * extent + self.evaluate_affine(subscript) as usize
        });
        &mut self.buffers[*buffer][linear_index]
    }

    fn execute_block(&mut self, ops: &[Op]) {
        for op in ops {
            match op {
                Op::Constant(result, value) => self.values[*result] = BoundedInteger::new(*value),
                Op::Binary(result, name, x, y) => {
                    let (x, y) = (self.values[*x], self.values[*y]);
                    let (value, magnitude) = match *name {
                        "addf" => (x.value + y.value, x.magnitude + y.magnitude),
                        "subf" => (x.value - y.value, x.magnitude + y.magnitude),
                        "mulf" => (x.value * y.value, x.magnitude.max(1.0) * y.magnitude.max(1.0)),
                        _ => (x.value.max(y.value), x.magnitude.max(y.magnitude)),
                    };
                    self.max_magnitude = self.max_magnitude.max(magnitude);
                    self.values[*result] = BoundedInteger { value, magnitude };
                }
                Op::Load(result, element) => self.values[*result] = *self.get_element_mut(element),
                Op::Store(value, element) => *self.get_element_mut(element) = self.values[*value],
                Op::Allocate(buffer) => self.buffers[*buffer].fill(BoundedInteger::default()),
                Op::ForLoop(for_op) => {
                    for_op
                        .carried
                        .inspect(|&[value, initial, _]| self.values[value] = self.values[initial]);
                    let upper = for_op
                        .upper_bounds
                        .iter()
                        .map(|upper| self.evaluate_affine(upper))
                        .min()
                        .unwrap();
                    for induction_variable in (self.evaluate_affine(&for_op.lower_bound)..upper)
                        .step_by(for_op.step as usize)
                    {
                        self.values[for_op.induction_variable] =
                            BoundedInteger::new(induction_variable);
                        self.execute_block(&for_op.body);
                        for_op
                            .carried
                            .inspect(|&[value, _, next]| self.values[value] = self.values[next]);
                    }
                }
                Op::If(exprs, blocks) => {
                    self.execute_block(
                        &blocks
                            [usize::from(exprs.iter().any(|expr| self.evaluate_affine(expr) < 0))],
                    );
                }
                Op::IfPositive(value, block) if self.values[*value].value > 0.0 => {
                    self.execute_block(block)
                }
                Op::IfPositive(..) => {}
            }
        }
    }
}

struct MlirPrinter<'a> {
    function: &'a Function,
    /// Whether to emit `use_affine` ops instead of `scf` and `memref` ops.
    use_affine: bool,
    text: String,
    /// The name in scope for each value.
    names: Vec<String>,
    temporary_count: usize,
}

impl MlirPrinter<'_> {
    fn emit_line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn format_memref_type(&self, buffer: usize) -> String {
        let extents: String =
            self.function.shapes[buffer].iter().map(|extent| format!("{extent}x")).collect();
        format!("memref<{extents}f16>")
    }

    fn emit_definition(&mut self, op: String) -> String {
        self.temporary_count += 1;
        self.emit_line(format!("%n{} = {op}", self.temporary_count));
        format!("%n{}", self.temporary_count)
    }

    /// Emits `arith` ops that evaluate `expr`, and returns the result's SSA name.
    fn emit_index_expr(&mut self, expr: &AffineExpr) -> String {
        let mut sum = self.emit_definition(format!("arith.constant {} : index", expr.constant));
        for (coefficient, induction_variable) in &expr.terms {
            let coefficient = self.emit_definition(format!("arith.constant {coefficient} : index"));
            let term = self.emit_definition(format!(
                "arith.muli %v{induction_variable}, {coefficient} : index"
            ));
            sum = self.emit_definition(format!("arith.addi {sum}, {term} : index"));
        }
        sum
    }

    /// Formats `exprs` as an affine map, or as an integer set if `is_set`, followed by its
    /// operands.
    fn format_affine_application(exprs: &[AffineExpr], is_set: bool) -> String {
        let operand_values: Vec<usize> =
            exprs.iter().flat_map(|expr| &expr.terms).map(|term| term.1).collect();
        let mut dimensions = 0..;
        let results = exprs.iter().map(|expr| {
            let terms = expr
                .terms
                .iter()
                .zip(&mut dimensions)
                .map(|((coefficient, _), i)| format!(" + d{i} * {coefficient}"));
            format!(
                "{}{}{}",
                expr.constant,
                terms.collect::<String>(),
                if is_set { " >= 0" } else { "" }
            )
        });
        let results = results.collect::<Vec<_>>().join(", ");
        let names =
            (0..operand_values.len()).map(|i| format!("d{i}")).collect::<Vec<_>>().join(", ");
        let operands =
            operand_values.iter().map(|i| format!("%v{i}")).collect::<Vec<_>>().join(", ");
        let (kind, arrow) = if is_set { ("set", ":") } else { ("map", "->") };
        format!("affine_{kind}<({names}) {arrow} ({results})>({operands})")
    }

    fn format_element_ref(&mut self, ElementRef(buffer, subscripts): &ElementRef) -> String {
        let subscript = |expr: &AffineExpr| match self.use_affine {
            true => expr.terms.iter().fold(expr.constant.to_string(), |sum, (coefficient, i)| {
                format!("{sum} + %v{i} * {coefficient}")
            }),
            false => self.emit_index_expr(expr),
        };
        let subscripts = subscripts.iter().map(subscript).collect::<Vec<_>>().join(", ");
        format!("%b{buffer}[{subscripts}] : {}", self.format_memref_type(*buffer))
    }

    fn emit_for_loop(&mut self, for_op: &ForLoop, dialect: &str) {
        let range = if self.use_affine {
            let [lower_bound, upper] =
                [std::slice::from_ref(&for_op.lower_bound), &for_op.upper_bounds]
                    .map(|exprs| Self::format_affine_application(exprs, false));
            format!("{lower_bound} to min {upper} step {}", for_op.step)
        } else {
            let (lower_bound, upper) = (
                self.emit_index_expr(&for_op.lower_bound),
                self.emit_definition(format!(
                    "affine.min {}",
                    Self::format_affine_application(&for_op.upper_bounds, false)
                )),
            );
            format!(
                "{lower_bound} to {upper} step {}",
                self.emit_index_expr(&AffineExpr { constant: for_op.step, terms: Vec::new() })
            )
        };
        let header = format!("{dialect}.for %v{} = {range}", for_op.induction_variable);
        let Some([value, initial, next]) = for_op.carried else {
            self.emit_line(format!("{header} {{"));
            return self.emit_block(&for_op.body, "}");
        };
        self.emit_line(format!(
            "%r{value} = {header} iter_args(%v{value} = {}) -> (f16) {{",
            self.names[initial]
        ));
        self.emit_block(&for_op.body, "");
        self.emit_line(format!("{dialect}.yield {} : f16\n}}", self.names[next]));
        self.names[value] = format!("%r{value}");
    }

    fn emit_block(&mut self, ops: &[Op], end: &str) {
        let (control, memory) =
            if self.use_affine { ("affine", "affine") } else { ("scf", "memref") };
        for op in ops {
            let line = match op {
                Op::Constant(result, value) => {
                    format!("%v{result} = arith.constant {value}.0 : f16")
                }
                Op::Binary(result, name, x, y) => {
                    format!(
                        "%v{result} = arith.{name} {}, {} : f16",
                        self.names[*x], self.names[*y]
                    )
                }
                Op::Load(result, element) => {
                    format!("%v{result} = {memory}.load {}", self.format_element_ref(element))
                }
                Op::Store(value, element) => {
                    format!(
                        "{memory}.store {}, {}",
                        self.names[*value].clone(),
                        self.format_element_ref(element)
                    )
                }
                Op::Allocate(buffer) => {
                    format!("%b{buffer} = memref.alloca() : {}", self.format_memref_type(*buffer))
                }
                Op::ForLoop(for_op) => {
                    self.emit_for_loop(for_op, control);
                    continue;
                }
                Op::If(exprs, [then_block, else_block]) => {
                    let mut condition = Self::format_affine_application(exprs, true);
                    if !self.use_affine {
                        condition = self.emit_definition("arith.constant true".to_owned());
                        for expr in exprs {
                            let (value, zero) = (
                                self.emit_index_expr(expr),
                                self.emit_index_expr(&AffineExpr::default()),
                            );
                            let is_satisfied = self.emit_definition(format!(
                                "arith.cmpi sge, {value}, {zero} : index"
                            ));
                            condition = self.emit_definition(format!(
                                "arith.andi {condition}, {is_satisfied} : i1"
                            ));
                        }
                    }
                    self.emit_line(format!("{control}.if {condition} {{"));
                    self.emit_block(then_block, "} else {");
                    self.emit_block(else_block, "}");
                    continue;
                }
                Op::IfPositive(value, block) => {
                    let zero = self.emit_definition("arith.constant 0.0 : f16".to_owned());
                    let condition = self.emit_definition(format!(
                        "arith.cmpf ogt, {}, {zero} : f16",
                        self.names[*value]
                    ));
                    self.emit_line(format!("scf.if {condition} {{"));
                    self.emit_block(block, "}");
                    continue;
                }
            };
            self.emit_line(line);
        }
        self.emit_line(end.to_owned());
    }
}

impl Function {
    pub fn interpret(&self, arguments: &[Vec<i64>]) -> Interpreter<'_> {
        let mut buffers: Vec<_> = self
            .shapes
            .iter()
            .map(|shape| vec![BoundedInteger::default(); shape.iter().product()])
            .collect();
        for (buffer, argument) in buffers.iter_mut().zip(arguments) {
            *buffer = argument.iter().copied().map(BoundedInteger::new).collect();
        }
        let mut interpreter = Interpreter {
            function: self,
            values: vec![BoundedInteger::default(); self.value_count],
            buffers,
            max_magnitude: 0.0,
        };
        interpreter.execute_block(&self.body);
        interpreter
    }

    /// Formats the function as MLIR. `returned` lists the indices of the arguments to return.
    pub fn to_mlir(&self, use_affine: bool, returned: &[usize]) -> String {
        let names = (0..self.value_count).map(|i| format!("%v{i}")).collect();
        let mut printer = MlirPrinter {
            function: self,
            use_affine,
            text: String::new(),
            names,
            temporary_count: 0,
        };
        let join_buffers = |buffers: &[usize], item: &dyn Fn(usize) -> String| {
            buffers.iter().map(|&i| item(i)).collect::<Vec<_>>().join(", ")
        };
        let arguments = join_buffers(&(0..self.argument_count).collect::<Vec<_>>(), &|i| {
            format!("%b{i}: {}", printer.format_memref_type(i))
        });
        let (results, types) = (
            join_buffers(returned, &|i| format!("%b{i}")),
            join_buffers(returned, &|i| printer.format_memref_type(i)),
        );
        printer.emit_line(format!("func.func @nest({arguments}) -> ({types}) {{"));
        printer.emit_block(&self.body, &format!("return {results} : {types}\n}}"));
        printer.text
    }
}
