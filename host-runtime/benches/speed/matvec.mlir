// A matrix-vector product as an exporter writes it: widen both operands, multiply, sum, narrow.
#both = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>
#column = affine_map<(i, k) -> (k)>
#same = affine_map<(i) -> (i)>
func.func @matvec(%w: tensor<$Mx$Kxf16>, %x: tensor<$Kxf16>) -> tensor<$Mxf16> {
  %matrix = tensor.empty() : tensor<$Mx$Kxf32>
  %wide_w = linalg.generic {indexing_maps = [#both, #both], iterator_types = ["parallel", "parallel"]}
      ins(%w : tensor<$Mx$Kxf16>) outs(%matrix : tensor<$Mx$Kxf32>) {
  ^bb0(%a: f16, %unused: f32):
    %wide = arith.extf %a : f16 to f32
    linalg.yield %wide : f32
  } -> tensor<$Mx$Kxf32>
  %vector = tensor.empty() : tensor<$Kxf32>
  %wide_x = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<$Kxf16>) outs(%vector : tensor<$Kxf32>) {
  ^bb0(%a: f16, %unused: f32):
    %wide = arith.extf %a : f16 to f32
    linalg.yield %wide : f32
  } -> tensor<$Kxf32>
  %terms = linalg.generic {indexing_maps = [#both, #column, #both], iterator_types = ["parallel", "parallel"]}
      ins(%wide_w, %wide_x : tensor<$Mx$Kxf32>, tensor<$Kxf32>) outs(%matrix : tensor<$Mx$Kxf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %term = arith.mulf %a, %b : f32
    linalg.yield %term : f32
  } -> tensor<$Mx$Kxf32>
  %zero = arith.constant 0.000000e+00 : f32
  %blank = tensor.empty() : tensor<$Mxf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : tensor<$Mxf32>) -> tensor<$Mxf32>
  %sums = linalg.generic {indexing_maps = [#both, #row], iterator_types = ["parallel", "reduction"]}
      ins(%terms : tensor<$Mx$Kxf32>) outs(%zeros : tensor<$Mxf32>) {
  ^bb0(%term: f32, %accumulator: f32):
    %sum = arith.addf %term, %accumulator : f32
    linalg.yield %sum : f32
  } -> tensor<$Mxf32>
  %result = tensor.empty() : tensor<$Mxf16>
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%sums : tensor<$Mxf32>) outs(%result : tensor<$Mxf16>) {
  ^bb0(%a: f32, %unused: f16):
    %narrow = arith.truncf %a : f32 to f16
    linalg.yield %narrow : f16
  } -> tensor<$Mxf16>
  return %y : tensor<$Mxf16>
}
