// `mlir-opt` prints the discardable attributes of `linalg.generic` in `attrs`.
// host: the source pins it to the host
// launches: 0
// share: 0
#same = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]}
      outs(%x : tensor<4xf16>) attrs = {fimdram.site = "host"} {
  ^bb0(%in: f16):
    %twice = arith.addf %in, %in : f16
    linalg.yield %twice : f16
  } -> tensor<4xf16>
  return %y : tensor<4xf16>
}
