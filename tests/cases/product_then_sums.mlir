// Matrix-vector products as exporters emit them: an element-wise multiplication, then a reduction.
// launches: 2
!t = tensor<131x257xf16>
func.func @kernel(%w: !t, %x: tensor<257xf16>, %y: tensor<131xf16>) -> (tensor<131xf16>, tensor<257xf16>) {
  %blank = tensor.empty() : !t
  %xs = linalg.broadcast ins(%x : tensor<257xf16>) outs(%blank : !t) dimensions = [0]
  %ys = linalg.broadcast ins(%y : tensor<131xf16>) outs(%blank : !t) dimensions = [1]
  %wx = arith.mulf %w, %xs : !t
  %yw = arith.mulf %ys, %w : !t
  %no_rows = arith.constant dense<0.0> : tensor<131xf16>
  %no_columns = arith.constant dense<0.0> : tensor<257xf16>
  %rows = linalg.reduce { arith.addf } ins(%wx : !t) outs(%no_rows : tensor<131xf16>) dimensions = [1]
  %columns = linalg.reduce { arith.addf } ins(%yw : !t) outs(%no_columns : tensor<257xf16>) dimensions = [0]
  return %rows, %columns : tensor<131xf16>, tensor<257xf16>
}
