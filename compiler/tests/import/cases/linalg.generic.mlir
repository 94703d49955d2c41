#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d1, d0)>
#map4 = affine_map<(d0) -> (d0)>
#map5 = affine_map<(d0) -> ()>
#map6 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map7 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map8 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map9 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map10 = affine_map<(d0, d1, d2) -> (d1, d0)>
#map11 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map12 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map14 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map15 = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map16 = affine_map<(d0, d1, d2, d3) -> (d1, d2)>
#map17 = affine_map<(d0, d1) -> (0, d1)>
#map18 = affine_map<(d0) -> (0, -d0 + 2)>
#map19 = affine_map<(d0) -> (0, (d0 floordiv 2) mod 3)>
#map20 = affine_map<(d0)[s0] -> (d0 * 10 + s0)>
#map21 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 + d5, d3 + d6)>
#map22 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>
#map23 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
#map24 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 + d5 * 2, d3 + d6 * 2)>
#map25 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 + d4, d3 + d5)>
#map26 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map27 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map28 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 + d4, d2 + d5)>
#map29 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>
#map30 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>
#map31 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2 * 3 + d4)>
#map32 = affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>
#map33 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<3xf16>, tensor<2xf16>, tensor<f16>) -> (tensor<2xf16>, tensor<3xf16>, tensor<f16>), sym_name = "products"}> ({
  ^bb0(%arg113: tensor<2x3xf16>, %arg114: tensor<3xf16>, %arg115: tensor<2xf16>, %arg116: tensor<f16>):
    %113 = "linalg.matvec"(%arg113, %arg114, %arg115) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg123: f16, %arg124: f16, %arg125: f16):
      %120 = "arith.mulf"(%arg123, %arg124) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %121 = "arith.addf"(%arg125, %120) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%121) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map, #map1, #map2]} : (tensor<2x3xf16>, tensor<3xf16>, tensor<2xf16>) -> tensor<2xf16>
    %114 = "linalg.vecmat"(%arg115, %arg113, %arg114) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg120: f16, %arg121: f16, %arg122: f16):
      %118 = "arith.mulf"(%arg120, %arg121) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %119 = "arith.addf"(%arg122, %118) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%119) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map1, #map3, #map2]} : (tensor<2xf16>, tensor<2x3xf16>, tensor<3xf16>) -> tensor<3xf16>
    %115 = "linalg.dot"(%arg114, %arg114, %arg116) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg117: f16, %arg118: f16, %arg119: f16):
      %116 = "arith.mulf"(%arg117, %arg118) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %117 = "arith.addf"(%arg119, %116) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%117) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map4, #map4, #map5]} : (tensor<3xf16>, tensor<3xf16>, tensor<f16>) -> tensor<f16>
    "func.return"(%113, %114, %115) : (tensor<2xf16>, tensor<3xf16>, tensor<f16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2xf16>, tensor<2x2xf16>) -> (tensor<2x2xf32>, tensor<2x2xf16>, tensor<2x2xf16>), sym_name = "matmuls"}> ({
  ^bb0(%arg102: tensor<2x2xf16>, %arg103: tensor<2x2xf16>):
    %100 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
    %101 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x2xf16>}> : () -> tensor<2x2xf16>
    %102 = "linalg.matmul"(%arg102, %arg103, %100) <{indexing_maps = [#map6, #map7, #map8], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg110: f16, %arg111: f16, %arg112: f32):
      %109 = "arith.extf"(%arg110) : (f16) -> f32
      %110 = "arith.extf"(%arg111) : (f16) -> f32
      %111 = "arith.mulf"(%109, %110) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %112 = "arith.addf"(%arg112, %111) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%112) : (f32) -> ()
    }) : (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %103 = "linalg.matmul"(%arg102, %arg103, %101) <{indexing_maps = [#map6, #map9, #map8], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg107: f16, %arg108: f16, %arg109: f16):
      %107 = "arith.mulf"(%arg107, %arg108) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %108 = "arith.addf"(%arg109, %107) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%108) : (f16) -> ()
    }) : (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %104 = "linalg.contract"(%arg102, %arg103, %101) <{indexing_maps = [#map10, #map6, #map7], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg104: f16, %arg105: f16, %arg106: f16):
      %105 = "arith.mulf"(%arg104, %arg105) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %106 = "arith.addf"(%arg106, %105) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%106) : (f16) -> ()
    }) : (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    "func.return"(%102, %103, %104) : (tensor<2x2xf32>, tensor<2x2xf16>, tensor<2x2xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x2x2xf16>, tensor<2x2xf16>) -> (tensor<2x2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>), sym_name = "batches"}> ({
  ^bb0(%arg88: tensor<2x2x2xf16>, %arg89: tensor<2x2xf16>):
    %86 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x2x2xf16>}> : () -> tensor<2x2x2xf16>
    %87 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x2xf16>}> : () -> tensor<2x2xf16>
    %88 = "linalg.batch_matmul"(%arg88, %arg88, %86) <{indexing_maps = [#map11, #map12, #map13], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg99: f16, %arg100: f16, %arg101: f16):
      %98 = "arith.mulf"(%arg99, %arg100) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %99 = "arith.addf"(%arg101, %98) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%99) : (f16) -> ()
    }) : (tensor<2x2x2xf16>, tensor<2x2x2xf16>, tensor<2x2x2xf16>) -> tensor<2x2x2xf16>
    %89 = "linalg.batch_matvec"(%arg88, %arg89, %87) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg96: f16, %arg97: f16, %arg98: f16):
      %96 = "arith.mulf"(%arg96, %arg97) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %97 = "arith.addf"(%arg98, %96) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%97) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map14, #map6, #map8]} : (tensor<2x2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %90 = "linalg.batch_vecmat"(%arg89, %arg88, %87) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg93: f16, %arg94: f16, %arg95: f16):
      %94 = "arith.mulf"(%arg93, %arg94) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %95 = "arith.addf"(%arg95, %94) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%95) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map6, #map15, #map8]} : (tensor<2x2xf16>, tensor<2x2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %91 = "linalg.batch_reduce_matmul"(%arg88, %arg88, %87) <{indexing_maps = [#map11, #map12, #map16], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg90: f16, %arg91: f16, %arg92: f16):
      %92 = "arith.mulf"(%arg90, %arg91) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %93 = "arith.addf"(%arg92, %92) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%93) : (f16) -> ()
    }) : (tensor<2x2x2xf16>, tensor<2x2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    "func.return"(%88, %89, %90, %91) : (tensor<2x2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<2xf16>, f16) -> (tensor<3x2xf16>, tensor<2x3xf16>, tensor<2xf16>, tensor<2x1x3xf16>, tensor<2xf16>), sym_name = "movement"}> ({
  ^bb0(%arg75: tensor<2x3xf16>, %arg76: tensor<2xf16>, %arg77: f16):
    %77 = "tensor.empty"() : () -> tensor<3x2xf16>
    %78 = "linalg.transpose"(%arg75, %77) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg86: f16, %arg87: f16):
      "linalg.yield"(%arg86) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<3x2xf16>) -> tensor<3x2xf16>
    %79 = "linalg.broadcast"(%arg76, %arg75) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg84: f16, %arg85: f16):
      "linalg.yield"(%arg84) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2x3xf16>) -> tensor<2x3xf16>
    %80 = "linalg.fill"(%arg77, %arg76) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg82: f16, %arg83: f16):
      "linalg.yield"(%arg82) : (f16) -> ()
    }) : (f16, tensor<2xf16>) -> tensor<2xf16>
    %81 = "arith.constant"() <{value = dense<[1, 3, 2]> : tensor<3xi64>}> : () -> tensor<3xi64>
    %82 = "tensor.reshape"(%arg75, %81) : (tensor<2x3xf16>, tensor<3xi64>) -> tensor<1x3x2xf16>
    %83 = "tensor.empty"() : () -> tensor<2x1x3xf16>
    %84 = "linalg.transpose"(%82, %83) <{permutation = array<i64: 2, 0, 1>}> ({
    ^bb0(%arg80: f16, %arg81: f16):
      "linalg.yield"(%arg80) : (f16) -> ()
    }) : (tensor<1x3x2xf16>, tensor<2x1x3xf16>) -> tensor<2x1x3xf16>
    %85 = "linalg.copy"(%arg76, %80) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg78: f16, %arg79: f16):
      "linalg.yield"(%arg78) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    "func.return"(%78, %79, %80, %84, %85) : (tensor<3x2xf16>, tensor<2x3xf16>, tensor<2xf16>, tensor<2x1x3xf16>, tensor<2xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2xf16>, tensor<2xf16>) -> (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2x3xf16>), sym_name = "named"}> ({
  ^bb0(%arg52: tensor<2xf16>, %arg53: tensor<2xf16>):
    %58 = "tensor.empty"() : () -> tensor<2xf16>
    %59 = "linalg.sub"(%arg52, %arg53, %58) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg72: f16, %arg73: f16, %arg74: f16):
      %76 = "arith.subf"(%arg72, %arg73) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%76) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %60 = "linalg.div"(%arg52, %arg53, %58) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg69: f16, %arg70: f16, %arg71: f16):
      %75 = "arith.divf"(%arg69, %arg70) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%75) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %61 = "linalg.max"(%arg52, %arg53, %58) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg66: f16, %arg67: f16, %arg68: f16):
      %74 = "arith.maximumf"(%arg66, %arg67) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%74) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %62 = "linalg.square"(%arg52, %58) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg64: f16, %arg65: f16):
      %73 = "arith.mulf"(%arg64, %arg64) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%73) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %63 = "linalg.reciprocal"(%arg52, %58) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg62: f16, %arg63: f16):
      %71 = "arith.constant"() <{value = 1.000000e+00 : f16}> : () -> f16
      %72 = "arith.divf"(%71, %arg62) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%72) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %64 = "linalg.negf"(%arg52, %58) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg60: f16, %arg61: f16):
      %70 = "arith.negf"(%arg60) <{fastmath = #arith.fastmath<none>}> : (f16) -> f16
      "linalg.yield"(%70) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %65 = "linalg.elementwise"(%arg52, %arg53, %58) <{indexing_maps = [#map4, #map4, #map4], kind = #linalg.elementwise_kind<mul>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg57: f16, %arg58: f16, %arg59: f16):
      %69 = "arith.mulf"(%arg57, %arg58) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%69) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %66 = "arith.constant"() <{value = dense<[[1.000000e+00, 2.000000e+00, 8.000000e+00], [1.000000e+00, 8.000000e+00, 1.000000e+00]]> : tensor<2x3xf16>}> : () -> tensor<2x3xf16>
    %67 = "linalg.elementwise"(%66, %arg52, %66) <{indexing_maps = [#map, #map2, #map], kind = #linalg.elementwise_kind<add>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg54: f16, %arg55: f16, %arg56: f16):
      %68 = "arith.addf"(%arg54, %arg55) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%68) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<2xf16>, tensor<2x3xf16>) -> tensor<2x3xf16>
    "func.return"(%59, %60, %61, %62, %63, %64, %65, %67) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2x3xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<2xf16>, tensor<3xf16>) -> (tensor<2xf16>, tensor<2xf16>, tensor<3xf16>, tensor<2xf16>), sym_name = "map_and_reduce"}> ({
  ^bb0(%arg38: tensor<2x3xf16>, %arg39: tensor<2xf16>, %arg40: tensor<3xf16>):
    %48 = "linalg.map"(%arg39, %arg39, %arg39) ({
    ^bb0(%arg49: f16, %arg50: f16, %arg51: f16):
      %57 = "arith.subf"(%arg49, %arg50) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%57) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %49 = "linalg.reduce"(%arg38, %arg39) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg47: f16, %arg48: f16):
      %56 = "arith.subf"(%arg48, %arg47) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%56) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<2xf16>) -> tensor<2xf16>
    %50 = "linalg.map"(%49, %arg39) ({
    ^bb0(%arg45: f16, %arg46: f16):
      %55 = "math.absf"(%arg45) <{fastmath = #arith.fastmath<none>}> : (f16) -> f16
      "linalg.yield"(%55) : (f16) -> ()
    }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
    %51 = "linalg.reduce"(%arg38, %arg40) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg43: f16, %arg44: f16):
      %54 = "arith.addf"(%arg44, %arg43) <{fastmath = #arith.fastmath<fast>}> : (f16, f16) -> f16
      "linalg.yield"(%54) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<3xf16>) -> tensor<3xf16>
    %52 = "linalg.reduce"(%arg38, %arg39) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg41: f16, %arg42: f16):
      %53 = "arith.mulf"(%arg41, %arg42) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%53) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<2xf16>) -> tensor<2xf16>
    "func.return"(%48, %50, %51, %52) : (tensor<2xf16>, tensor<2xf16>, tensor<3xf16>, tensor<2xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<3xf16>, tensor<f16>) -> (tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>), sym_name = "accumulators"}> ({
  ^bb0(%arg29: tensor<3xf16>, %arg30: tensor<f16>):
    %37 = "linalg.generic"(%arg29, %arg30) <{indexing_maps = [#map4, #map5], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg36: f16, %arg37: f16):
      %45 = "arith.mulf"(%arg36, %arg36) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %46 = "arith.subf"(%arg37, %arg36) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %47 = "arith.addf"(%45, %46) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%47) : (f16) -> ()
    }) : (tensor<3xf16>, tensor<f16>) -> tensor<f16>
    %38 = "linalg.generic"(%arg29, %arg30) <{indexing_maps = [#map4, #map5], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg34: f16, %arg35: f16):
      %44 = "math.fma"(%arg34, %arg34, %arg35) <{fastmath = #arith.fastmath<none>}> : (f16, f16, f16) -> f16
      "linalg.yield"(%44) : (f16) -> ()
    }) : (tensor<3xf16>, tensor<f16>) -> tensor<f16>
    %39:2 = "linalg.generic"(%arg29, %arg30, %arg30) <{indexing_maps = [#map4, #map5, #map5], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg31: f16, %arg32: f16, %arg33: f16):
      %40 = "arith.cmpf"(%arg31, %arg32) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1
      %41 = "arith.select"(%40, %arg31, %arg32) : (i1, f16, f16) -> f16
      %42 = "arith.cmpf"(%arg33, %arg31) <{fastmath = #arith.fastmath<none>, predicate = 12 : i64}> : (f16, f16) -> i1
      %43 = "arith.select"(%42, %arg33, %arg31) : (i1, f16, f16) -> f16
      "linalg.yield"(%41, %43) : (f16, f16) -> ()
    }) : (tensor<3xf16>, tensor<f16>, tensor<f16>) -> (tensor<f16>, tensor<f16>)
    "func.return"(%37, %38, %39#0, %39#1) : (tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>) -> (tensor<1x3xf16>, tensor<3xf16>, tensor<6xf16>, tensor<2x3xf16>), sym_name = "maps"}> ({
  ^bb0(%arg21: tensor<2x3xf16>):
    %24 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<1x3xf16>}> : () -> tensor<1x3xf16>
    %25 = "linalg.generic"(%arg21, %24) <{indexing_maps = [#map, #map17], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg27: f16, %arg28: f16):
      %36 = "arith.addf"(%arg27, %arg28) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%36) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<1x3xf16>) -> tensor<1x3xf16>
    %26 = "tensor.empty"() : () -> tensor<3xf16>
    %27 = "linalg.generic"(%arg21, %26) <{indexing_maps = [#map18, #map4], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg25: f16, %arg26: f16):
      "linalg.yield"(%arg25) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<3xf16>) -> tensor<3xf16>
    %28 = "tensor.empty"() : () -> tensor<6xf16>
    %29 = "linalg.generic"(%arg21, %28) <{indexing_maps = [#map19, #map4], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg23: f16, %arg24: f16):
      "linalg.yield"(%arg23) : (f16) -> ()
    }) : (tensor<2x3xf16>, tensor<6xf16>) -> tensor<6xf16>
    %30 = "linalg.generic"(%arg21) <{indexing_maps = [#map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg22: f16):
      %31 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %32 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %33 = "affine.apply"(%32, %31) <{map = #map20}> : (index, index) -> index
      %34 = "arith.index_cast"(%33) : (index) -> i32
      %35 = "arith.sitofp"(%34) : (i32) -> f16
      "linalg.yield"(%35) : (f16) -> ()
    }) {other.note} : (tensor<2x3xf16>) -> tensor<2x3xf16>
    "func.return"(%25, %27, %29, %30) : (tensor<1x3xf16>, tensor<3xf16>, tensor<6xf16>, tensor<2x3xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<1x1x3x3xf16>, tensor<1x1x2x2xf16>) -> (tensor<1x1x2x2xf16>, tensor<1x1x1x1xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2xf16>), sym_name = "windows"}> ({
  ^bb0(%arg1: tensor<1x1x3x3xf16>, %arg2: tensor<1x1x2x2xf16>):
    %1 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<1x1x2x2xf16>}> : () -> tensor<1x1x2x2xf16>
    %2 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<1x1x1x1xf16>}> : () -> tensor<1x1x1x1xf16>
    %3 = "tensor.empty"() : () -> tensor<2x2xf16>
    %4 = "linalg.conv_2d_nchw_fchw"(%arg1, %arg2, %1) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg18: f16, %arg19: f16, %arg20: f16):
      %22 = "arith.mulf"(%arg18, %arg19) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %23 = "arith.addf"(%arg20, %22) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%23) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map21, #map22, #map23]} : (tensor<1x1x3x3xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2x2xf16>) -> tensor<1x1x2x2xf16>
    %5 = "linalg.conv_2d_nchw_fchw"(%arg1, %arg2, %2) <{dilations = dense<2> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg15: f16, %arg16: f16, %arg17: f16):
      %20 = "arith.mulf"(%arg15, %arg16) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %21 = "arith.addf"(%arg17, %20) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%21) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map24, #map22, #map23]} : (tensor<1x1x3x3xf16>, tensor<1x1x2x2xf16>, tensor<1x1x1x1xf16>) -> tensor<1x1x1x1xf16>
    %6 = "linalg.pooling_nchw_sum"(%arg1, %3, %1) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg12: f16, %arg13: f16, %arg14: f16):
      %19 = "arith.addf"(%arg14, %arg12) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%19) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map25, #map26, #map27]} : (tensor<1x1x3x3xf16>, tensor<2x2xf16>, tensor<1x1x2x2xf16>) -> tensor<1x1x2x2xf16>
    %7 = "linalg.pooling_nchw_max"(%arg1, %3, %1) <{operandSegmentSizes = array<i32: 2, 1>, strides = dense<1> : tensor<2xi64>}> ({
    ^bb0(%arg9: f16, %arg10: f16, %arg11: f16):
      %18 = "arith.maximumf"(%arg11, %arg9) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%18) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map25, #map26, #map27]} : (tensor<1x1x3x3xf16>, tensor<2x2xf16>, tensor<1x1x2x2xf16>) -> tensor<1x1x2x2xf16>
    %8 = "tensor.collapse_shape"(%arg2) <{reassociation = [[0, 1], [2], [3]]}> : (tensor<1x1x2x2xf16>) -> tensor<1x2x2xf16>
    %9 = "linalg.depthwise_conv_2d_nchw_chw"(%arg1, %8, %1) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: f16, %arg7: f16, %arg8: f16):
      %16 = "arith.mulf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %17 = "arith.addf"(%arg8, %16) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%17) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map28, #map29, #map30]} : (tensor<1x1x3x3xf16>, tensor<1x2x2xf16>, tensor<1x1x2x2xf16>) -> tensor<1x1x2x2xf16>
    %10 = "tensor.collapse_shape"(%arg1) <{reassociation = [[0], [1], [2, 3]]}> : (tensor<1x1x3x3xf16>) -> tensor<1x1x9xf16>
    %11 = "tensor.collapse_shape"(%arg2) <{reassociation = [[0], [1], [2, 3]]}> : (tensor<1x1x2x2xf16>) -> tensor<1x1x4xf16>
    %12 = "arith.constant"() <{value = dense<6.000000e+01> : tensor<1x1x2xf16>}> : () -> tensor<1x1x2xf16>
    %13 = "linalg.conv_1d_ncw_fcw"(%10, %11, %12) <{operandSegmentSizes = array<i32: 2, 1>, strides = dense<3> : vector<1xi64>}> ({
    ^bb0(%arg3: f16, %arg4: f16, %arg5: f16):
      %14 = "arith.mulf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %15 = "arith.addf"(%arg5, %14) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%15) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map31, #map32, #map33]} : (tensor<1x1x9xf16>, tensor<1x1x4xf16>, tensor<1x1x2xf16>) -> tensor<1x1x2xf16>
    "func.return"(%4, %5, %6, %7, %9, %13) : (tensor<1x1x2x2xf16>, tensor<1x1x1x1xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2x2xf16>, tensor<1x1x2xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>) -> tensor<2x3xf16>, sym_name = "softmax"}> ({
  ^bb0(%arg0: tensor<2x3xf16>):
    %0 = "linalg.softmax"(%arg0, %arg0) <{dimension = 0 : i64}> : (tensor<2x3xf16>, tensor<2x3xf16>) -> tensor<2x3xf16>
    "func.return"(%0) : (tensor<2x3xf16>) -> ()
  }) : () -> ()
}) : () -> ()

