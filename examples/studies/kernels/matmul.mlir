// C = A B
func.func @matmul(%a: tensor<?x?xf16>, %b: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f16
  %rows = tensor.dim %a, %c0 : tensor<?x?xf16>
  %columns = tensor.dim %b, %c1 : tensor<?x?xf16>
  %blank = tensor.empty(%rows, %columns) : tensor<?x?xf16>
  %start = linalg.fill ins(%zero : f16) outs(%blank : tensor<?x?xf16>) -> tensor<?x?xf16>
  %c = linalg.matmul ins(%a, %b : tensor<?x?xf16>, tensor<?x?xf16>)
                     outs(%start : tensor<?x?xf16>) -> tensor<?x?xf16>
  return %c : tensor<?x?xf16>
}
