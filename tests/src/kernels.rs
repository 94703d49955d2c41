//! MLIR source generators for basic kernels of any size.

/// Formats the matrix product `w[row_count, term_count] * x[term_count, column_count]`.
pub fn format_matmul(row_count: usize, term_count: usize, column_count: usize) -> String {
    let (w_type, x_type, y_type) = (
        format!("tensor<{row_count}x{term_count}xf16>"),
        format!("tensor<{term_count}x{column_count}xf16>"),
        format!("tensor<{row_count}x{column_count}xf16>"),
    );
    format!(
        "func.func @kernel(%w: {w_type}, %x: {x_type}) -> {y_type} {{
           %start = arith.constant dense<0.0> : {y_type}
           %y = linalg.matmul ins(%w, %x : {w_type}, {x_type}) outs(%start : {y_type}) -> {y_type}
           return %y : {y_type}
         }}"
    )
}

/// Formats a function of the vectors `%a`, `%b` and `%c`, with a `%zero` vector in scope. `lines`
/// start at source line 3. Each has the form `%name = OP %x, %y`, where OP is an `arith` op or
/// `dot`.
pub fn format_vector_kernel(
    element_count: usize,
    lines: &[impl AsRef<str>],
    results: &[impl AsRef<str>],
) -> String {
    let vector_type = format!("tensor<{element_count}xf16>");
    let (mut body, mut scalar_names) = (String::new(), Vec::new());
    for line in lines {
        let (name, op) =
            line.as_ref().split_once(" = ").expect("each line has the form `%name = op`");
        body += &match op.strip_prefix("dot ") {
            Some(operands) => {
                scalar_names.push(name);
                format!(
                    "{name} = linalg.dot ins({operands} : {vector_type}, {vector_type}) outs(%start : tensor<f16>) -> tensor<f16>\n"
                )
            }
            None => format!("{name} = arith.{op} : {vector_type}\n"),
        };
    }
    let names: Vec<&str> = results.iter().map(AsRef::as_ref).collect();
    let get_type =
        |name: &&str| if scalar_names.contains(name) { "tensor<f16>" } else { &vector_type };
    let (types, names) =
        (names.iter().map(get_type).collect::<Vec<_>>().join(", "), names.join(", "));
    format!(
        "func.func @kernel(%a: {vector_type}, %b: {vector_type}, %c: {vector_type}) -> ({types}) {{
           %zero = arith.constant dense<0.0> : {vector_type} %start = arith.constant dense<0.0> : tensor<f16>
           {body} return {names} : {types}
         }}"
    )
}

/// Formats a kernel that computes `%a OP %b`, or ReLU of `%a` if `op` is `relu`.
pub fn format_element_wise(op: &str, element_count: usize) -> String {
    let line = if op == "relu" {
        "%y = maximumf %a, %zero".to_owned()
    } else {
        format!("%y = {op}f %a, %b")
    };
    format_vector_kernel(element_count, &[line], &["%y"])
}
