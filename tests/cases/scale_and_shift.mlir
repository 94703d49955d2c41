// One operand is broadcast along rows and another along columns.
// launches: 1
#all = affine_map<(i, j) -> (i, j)>
func.func @kernel(%x: tensor<37x61xf16>, %scale: tensor<61xf16>, %shift: tensor<37xf16>) -> tensor<37x61xf16> {
  %blank = tensor.empty() : tensor<37x61xf16>
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %scale, %shift : tensor<37x61xf16>, tensor<61xf16>, tensor<37xf16>) outs(%blank : tensor<37x61xf16>) {
  ^bb0(%value: f16, %factor: f16, %offset: f16, %out: f16):
    %scaled = arith.mulf %value, %factor : f16
    %shifted = arith.addf %scaled, %offset : f16
    linalg.yield %shifted : f16
  } -> tensor<37x61xf16>
  return %y : tensor<37x61xf16>
}
