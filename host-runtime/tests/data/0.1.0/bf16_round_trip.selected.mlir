"builtin.module"() ({
  "func.func"() <{sym_name = "kernel", function_type = (!fimdram.tensor<4x8xf16, host>) -> (!fimdram.tensor<4x8xf16, host>)}> ({
  ^bb0(%t0: !fimdram.tensor<4x8xf16, host>):
    %t1 = "fimdram.launch"(%t0) ({
      %0 = "fimdram.tile"(%t0) {offset = 0, strides = [8, 1]} : (!fimdram.tensor<4x8xf16, host>) -> !fimdram.tile<1x16xf16, bank>
      %1 = "fimdram.tile"() {offset = 0, strides = [0, 0], value = 0xBFF0000000000000 : f64} : () -> !fimdram.tile<f16, srf>
      %2 = "fimdram.mul"(%0, %1) : (!fimdram.tile<1x16xf16, bank>, !fimdram.tile<f16, srf>) -> !fimdram.tile<1x16xf16, grf>
      %3 = "fimdram.add"(%2, %0) : (!fimdram.tile<1x16xf16, grf>, !fimdram.tile<1x16xf16, bank>) -> !fimdram.tile<1x16xf16, grf>
      "fimdram.store"(%3) : (!fimdram.tile<1x16xf16, grf>) -> ()
    }, {
      %v0 = "fimdram.register"() : () -> !fimdram.tile<1x16xf16, grf>
      %v1 = "fimdram.register"() : () -> !fimdram.tile<1x16xf16, grf>
      %m0 = "fimdram.multiplier"() {index = 0, input = 1, copy = 0} : () -> !fimdram.tile<f16, srf>
      %b0_0 = "fimdram.bank"() {input = 0, copy = 0} : () -> !fimdram.tile<1x16xf16, bank>
      "fimdram.isa.mul"(%v0, %b0_0, %m0) : (!fimdram.tile<1x16xf16, grf>, !fimdram.tile<1x16xf16, bank>, !fimdram.tile<f16, srf>) -> ()
      "fimdram.isa.add"(%v1, %v0, %b0_0) : (!fimdram.tile<1x16xf16, grf>, !fimdram.tile<1x16xf16, grf>, !fimdram.tile<1x16xf16, bank>) -> ()
      "fimdram.results"(%v1) {relu = false, supply = "start"} : (!fimdram.tile<1x16xf16, grf>) -> ()
    }) {node = 1, line = 18, extents = [4, 8], lanes = "wide", units = "wide", slots = "wide", aligned = false, scalars = "host", folds = false, wide = {loops = [0, 1], lane = 16, unit = 8}} : (!fimdram.tensor<4x8xf16, host>) -> !fimdram.tensor<4x8xf16, host>
    "func.return"(%t1) : (!fimdram.tensor<4x8xf16, host>) -> ()
  }) : () -> ()
}) {fimdram.target = "aam", fimdram.channels = 1, fimdram.shapes = [], fimdram.narrow = false, fimdram.approximate = false,
  fimdram.source = "#map = affine_map<(d0, d1) -> (d0, d1)>\0Amodule {\0A  func.func @main(%arg0: tensor<4x8xf16>) -> tensor<4x8xf16> {\0A    %0 = tensor.empty() : tensor<4x8xbf16>\0A    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = [\22parallel\22, \22parallel\22]} ins(%arg0 : tensor<4x8xf16>) outs(%0 : tensor<4x8xbf16>) {\0A    ^bb0(%in: f16, %out: bf16):\0A      %5 = arith.extf %in : f16 to f32\0A      %6 = arith.truncf %5 : f32 to bf16\0A      linalg.yield %6 : bf16\0A    } -> tensor<4x8xbf16>\0A    %2 = tensor.empty() : tensor<4x8xf16>\0A    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = [\22parallel\22, \22parallel\22]} ins(%1 : tensor<4x8xbf16>) outs(%2 : tensor<4x8xf16>) {\0A    ^bb0(%in: bf16, %out: f16):\0A      %5 = arith.extf %in : bf16 to f32\0A      %6 = arith.truncf %5 : f32 to f16\0A      linalg.yield %6 : f16\0A    } -> tensor<4x8xf16>\0A    %4 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = [\22parallel\22, \22parallel\22]} ins(%arg0, %3 : tensor<4x8xf16>, tensor<4x8xf16>) outs(%2 : tensor<4x8xf16>) {\0A    ^bb0(%in: f16, %in_0: f16, %out: f16):\0A      %5 = arith.subf %in, %in_0 : f16\0A      linalg.yield %5 : f16\0A    } -> tensor<4x8xf16>\0A    return %4 : tensor<4x8xf16>\0A  }\0A}\0A"} : () -> ()
