// y = W x, with dynamic shapes. Pass input files, or specify them: --shape 4096x1024,1024
func.func @matvec(%w: tensor<?x?xf16>, %x: tensor<?xf16>) -> tensor<?xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %rows = tensor.dim %w, %c0 : tensor<?x?xf16>
  %blank = tensor.empty(%rows) : tensor<?xf16>
  %start = linalg.fill ins(%zero : f16) outs(%blank : tensor<?xf16>) -> tensor<?xf16>
  %y = linalg.matvec ins(%w, %x : tensor<?x?xf16>, tensor<?xf16>)
                     outs(%start : tensor<?xf16>) -> tensor<?xf16>
  return %y : tensor<?xf16>
}
