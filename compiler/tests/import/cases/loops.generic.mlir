#map = affine_map<(d0, d1) -> (d1, d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1) -> (d0)>
#map4 = affine_map<(d0) -> (2, -d0 + 3)>
#map5 = affine_map<() -> ()>
#map6 = affine_map<(d0, d1) -> (d0 + d1)>
#map7 = affine_map<(d0) -> (d0)>
#map8 = affine_map<() -> (0)>
#map9 = affine_map<() -> (2)>
#map10 = affine_map<() -> (3)>
#map11 = affine_map<(d0) -> (d0 - 1)>
#map12 = affine_map<(d0) -> (d0 + 1)>
#map13 = affine_map<() -> (4)>
#map14 = affine_map<(d0, d1) -> (d0 * 2 + d1)>
#map15 = affine_map<() -> (0, 0)>
#map16 = affine_map<() -> (2, 2, 3)>
#map17 = affine_map<(d0, d1) -> (d0 mod 2, d1)>
#map18 = affine_map<(d0, d1) -> (d0 mod 2, (d1 + 1) mod 4)>
#map19 = affine_map<(d0, d1) -> ((d0 + 1) mod 2, d1)>
#map20 = affine_map<() -> (1)>
#map21 = affine_map<(d0) -> ()>
#set = affine_set<(d0) : (d0 - 1 >= 0, -d0 + 2 >= 0)>
"builtin.module"() ({
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[1.000000e+00, 1.000000e+01]> : tensor<2xf16>, sym_name = "weights", sym_visibility = "private", type = memref<2xf16>}> : () -> ()
  "memref.global"() <{initial_value, sym_name = "scratch", sym_visibility = "private", type = memref<f16>}> : () -> ()
  "func.func"() <{function_type = (memref<2x3xf16>, memref<2xf16>, memref<3xf16, "host">) -> (), sym_name = "transposed_product"}> ({
  ^bb0(%arg59: memref<2x3xf16>, %arg60: memref<2xf16>, %arg61: memref<3xf16, "host">):
    %99 = "arith.constant"() <{value = 0.000000e+00 : f16}> : () -> f16
    "linalg.fill"(%99, %arg61) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg65: f16, %arg66: f16):
      "linalg.yield"(%arg65) : (f16) -> ()
    }) : (f16, memref<3xf16, "host">) -> ()
    %100 = "memref.transpose"(%arg59) <{permutation = #map}> : (memref<2x3xf16>) -> memref<3x2xf16, strided<[1, 3]>>
    "linalg.matvec"(%100, %arg60, %arg61) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg62: f16, %arg63: f16, %arg64: f16):
      %101 = "arith.mulf"(%arg62, %arg63) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %102 = "arith.addf"(%arg64, %101) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "linalg.yield"(%102) : (f16) -> ()
    }) {linalg.memoized_indexing_maps = [#map1, #map2, #map3]} : (memref<3x2xf16, strided<[1, 3]>>, memref<2xf16>, memref<3xf16, "host">) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<?xf16>, memref<?xf16>) -> (), sym_name = "tiles_of_views"}> ({
  ^bb0(%arg54: memref<?xf16>, %arg55: memref<?xf16>):
    %91 = "arith.constant"() <{value = 0 : index}> : () -> index
    %92 = "arith.constant"() <{value = 2 : index}> : () -> index
    %93 = "memref.dim"(%arg54, %91) : (memref<?xf16>, index) -> index
    "scf.for"(%91, %93, %92) ({
    ^bb0(%arg56: index):
      %94 = "affine.min"(%arg56) <{map = #map4}> : (index) -> index
      %95 = "memref.subview"(%arg54, %arg56, %94) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (memref<?xf16>, index, index) -> memref<?xf16, strided<[1], offset: ?>>
      %96 = "memref.subview"(%arg55, %arg56, %94) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (memref<?xf16>, index, index) -> memref<?xf16, strided<[1], offset: ?>>
      %97 = "memref.alloca"(%94) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xf16>
      "linalg.square"(%95, %97) <{operandSegmentSizes = array<i32: 1, 1>}> ({
      ^bb0(%arg57: f16, %arg58: f16):
        %98 = "arith.mulf"(%arg57, %arg57) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "linalg.yield"(%98) : (f16) -> ()
      }) : (memref<?xf16, strided<[1], offset: ?>>, memref<?xf16>) -> ()
      "memref.copy"(%97, %96) : (memref<?xf16>, memref<?xf16, strided<[1], offset: ?>>) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<6xf16>) -> (memref<2xf16, strided<[3], offset: 1>>, memref<2xf16, strided<[2], offset: 3>>, memref<?xf16>), sym_name = "reshapes"}> ({
  ^bb0(%arg53: memref<6xf16>):
    %86 = "memref.expand_shape"(%arg53) <{reassociation = [[0, 1]], static_output_shape = array<i64: 2, 3>}> : (memref<6xf16>) -> memref<2x3xf16>
    %87 = "memref.subview"(%86) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 1>, static_sizes = array<i64: 2, 1>, static_strides = array<i64: 1, 1>}> : (memref<2x3xf16>) -> memref<2xf16, strided<[3], offset: 1>>
    %88 = "memref.reinterpret_cast"(%86) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 3>, static_sizes = array<i64: 2>, static_strides = array<i64: 2>}> : (memref<2x3xf16>) -> memref<2xf16, strided<[2], offset: 3>>
    %89 = "memref.collapse_shape"(%86) <{reassociation = [[0, 1]]}> : (memref<2x3xf16>) -> memref<6xf16>
    %90 = "memref.cast"(%89) : (memref<6xf16>) -> memref<?xf16>
    "func.return"(%87, %88, %90) : (memref<2xf16, strided<[3], offset: 1>>, memref<2xf16, strided<[2], offset: 3>>, memref<?xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>, memref<3xf16>) -> f16, sym_name = "scalar_in_memory"}> ({
  ^bb0(%arg49: memref<4xf16>, %arg50: memref<3xf16>):
    %77 = "arith.constant"() <{value = 0.000000e+00 : f16}> : () -> f16
    %78 = "memref.get_global"() <{name = @weights}> : () -> memref<2xf16>
    %79 = "memref.get_global"() <{name = @scratch}> : () -> memref<f16>
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg51: index):
      "affine.store"(%77, %79) <{map = #map5}> : (f16, memref<f16>) -> ()
      "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map9}> ({
      ^bb0(%arg52: index):
        %82 = "affine.load"(%arg49, %arg51, %arg52) <{map = #map6}> : (memref<4xf16>, index, index) -> f16
        %83 = "affine.load"(%78, %arg52) <{map = #map7}> : (memref<2xf16>, index) -> f16
        %84 = "affine.load"(%79) <{map = #map5}> : (memref<f16>) -> f16
        %85 = "math.fma"(%82, %83, %84) <{fastmath = #arith.fastmath<none>}> : (f16, f16, f16) -> f16
        "affine.store"(%85, %79) <{map = #map5}> : (f16, memref<f16>) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      %81 = "affine.load"(%79) <{map = #map5}> : (memref<f16>) -> f16
      "affine.store"(%81, %arg50, %arg51) <{map = #map7}> : (f16, memref<3xf16>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    %80 = "memref.load"(%79) : (memref<f16>) -> f16
    "func.return"(%80) : (f16) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3xf16>, memref<4xf16>) -> (), sym_name = "scatter"}> ({
  ^bb0(%arg45: memref<3xf16>, %arg46: memref<4xf16>):
    %72 = "memref.get_global"() <{name = @weights}> : () -> memref<2xf16>
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg47: index):
      "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map9}> ({
      ^bb0(%arg48: index):
        %73 = "affine.load"(%arg45, %arg47) <{map = #map7}> : (memref<3xf16>, index) -> f16
        %74 = "affine.load"(%72, %arg48) <{map = #map7}> : (memref<2xf16>, index) -> f16
        %75 = "affine.load"(%arg46, %arg47, %arg48) <{map = #map6}> : (memref<4xf16>, index, index) -> f16
        %76 = "math.fma"(%73, %74, %75) <{fastmath = #arith.fastmath<none>}> : (f16, f16, f16) -> f16
        "affine.store"(%76, %arg46, %arg47, %arg48) <{map = #map6}> : (f16, memref<4xf16>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>, memref<4xf16>) -> (), sym_name = "boundary"}> ({
  ^bb0(%arg42: memref<4xf16>, %arg43: memref<4xf16>):
    "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = #map8, reductions = [], steps = [1], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = #map13}> ({
    ^bb0(%arg44: index):
      %67 = "affine.if"(%arg44) <{condition = #set}> ({
        %69 = "affine.load"(%arg42, %arg44) <{map = #map11}> : (memref<4xf16>, index) -> f16
        %70 = "affine.load"(%arg42, %arg44) <{map = #map12}> : (memref<4xf16>, index) -> f16
        %71 = "arith.addf"(%69, %70) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "affine.yield"(%71) : (f16) -> ()
      }, {
        %68 = "affine.load"(%arg42, %arg44) <{map = #map7}> : (memref<4xf16>, index) -> f16
        "affine.yield"(%68) : (f16) -> ()
      }) : (index) -> f16
      "affine.store"(%67, %arg43, %arg44) <{map = #map7}> : (f16, memref<4xf16>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>) -> (f16, f16, f16), sym_name = "parallel_reductions"}> ({
  ^bb0(%arg36: memref<4xf16>):
    %58:2 = "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<2xi32>, lowerBoundsMap = #map15, reductions = [0, 4], steps = [1, 1], upperBoundsGroups = dense<[1, 2]> : tensor<2xi32>, upperBoundsMap = #map16}> ({
    ^bb0(%arg40: index, %arg41: index):
      %66 = "affine.load"(%arg36, %arg40, %arg41) <{map = #map14}> : (memref<4xf16>, index, index) -> f16
      "affine.yield"(%66, %66) : (f16, f16) -> ()
    }) : () -> (f16, f16)
    %59 = "arith.constant"() <{value = 0 : index}> : () -> index
    %60 = "arith.constant"() <{value = 1 : index}> : () -> index
    %61 = "arith.constant"() <{value = 4 : index}> : () -> index
    %62 = "arith.constant"() <{value = 1.000000e+00 : f16}> : () -> f16
    %63 = "scf.parallel"(%59, %61, %60, %62) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
    ^bb0(%arg37: index):
      %64 = "memref.load"(%arg36, %arg37) : (memref<4xf16>, index) -> f16
      "scf.reduce"(%64) ({
      ^bb0(%arg38: f16, %arg39: f16):
        %65 = "arith.mulf"(%arg38, %arg39) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "scf.reduce.return"(%65) : (f16) -> ()
      }) : (f16) -> ()
    }) : (index, index, index, f16) -> f16
    "func.return"(%58#0, %58#1, %63) : (f16, f16, f16) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>) -> (), sym_name = "red_black"}> ({
  ^bb0(%arg34: memref<4xf16>):
    %50 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %51 = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %52 = "arith.constant"() <{value = 4 : i32}> : () -> i32
    "scf.for"(%50, %52, %51) ({
    ^bb0(%arg35: i32):
      %53 = "arith.index_cast"(%arg35) : (i32) -> index
      %54 = "affine.apply"(%53) <{map = #map12}> : (index) -> index
      %55 = "memref.load"(%arg34, %53) : (memref<4xf16>, index) -> f16
      %56 = "memref.load"(%arg34, %54) : (memref<4xf16>, index) -> f16
      %57 = "arith.addf"(%55, %56) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "memref.store"(%57, %arg34, %53) : (f16, memref<4xf16>, index) -> ()
      "scf.yield"() : () -> ()
    }) : (i32, i32, i32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x4xf16>) -> (), sym_name = "two_time_levels"}> ({
  ^bb0(%arg31: memref<2x4xf16>):
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg32: index):
      "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map13}> ({
      ^bb0(%arg33: index):
        %47 = "affine.load"(%arg31, %arg32, %arg33) <{map = #map17}> : (memref<2x4xf16>, index, index) -> f16
        %48 = "affine.load"(%arg31, %arg32, %arg33) <{map = #map18}> : (memref<2x4xf16>, index, index) -> f16
        %49 = "arith.addf"(%47, %48) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "affine.store"(%49, %arg31, %arg32, %arg33) <{map = #map19}> : (f16, memref<2x4xf16>, index, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf16>) -> (tensor<4xf16>, tensor<4xf16>), sym_name = "steps_on_tensors"}> ({
  ^bb0(%arg26: tensor<4xf16>):
    %42 = "affine.for"(%arg26) <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 1>, step = 1 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg29: index, %arg30: tensor<4xf16>):
      %46 = "arith.addf"(%arg30, %arg30) <{fastmath = #arith.fastmath<none>}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
      "affine.yield"(%46) : (tensor<4xf16>) -> ()
    }) : (tensor<4xf16>) -> tensor<4xf16>
    %43 = "scf.forall"(%arg26) <{operandSegmentSizes = array<i32: 0, 0, 0, 1>, staticLowerBound = array<i64: 0>, staticStep = array<i64: 2>, staticUpperBound = array<i64: 4>}> ({
    ^bb0(%arg27: index, %arg28: tensor<4xf16>):
      %44 = "tensor.extract_slice"(%arg26, %arg27) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (tensor<4xf16>, index) -> tensor<2xf16>
      %45 = "arith.mulf"(%44, %44) <{fastmath = #arith.fastmath<none>}> : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%45, %arg28, %arg27) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (tensor<2xf16>, tensor<4xf16>, index) -> ()
      }) : () -> ()
    }) : (tensor<4xf16>) -> tensor<4xf16>
    "func.return"(%42, %43) : (tensor<4xf16>, tensor<4xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf16>) -> tensor<f16>, sym_name = "partly_bufferized"}> ({
  ^bb0(%arg23: tensor<4xf16>):
    %32 = "bufferization.to_buffer"(%arg23) <{read_only}> : (tensor<4xf16>) -> memref<4xf16>
    %33 = "arith.constant"() <{value = 0.000000e+00 : f16}> : () -> f16
    %34 = "affine.for"(%33) <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 1>, step = 1 : index, upperBoundMap = #map13}> ({
    ^bb0(%arg24: index, %arg25: f16):
      %37 = "affine.load"(%32, %arg24) <{map = #map7}> : (memref<4xf16>, index) -> f16
      %38 = "arith.cmpf"(%37, %33) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1
      %39 = "scf.if"(%38) ({
        %40 = "arith.constant"() <{value = 1.000000e+00 : f16}> : () -> f16
        %41 = "arith.addf"(%arg25, %40) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "scf.yield"(%41) : (f16) -> ()
      }, {
        "scf.yield"(%arg25) : (f16) -> ()
      }) : (i1) -> f16
      "affine.yield"(%39) : (f16) -> ()
    }) : (f16) -> f16
    %35 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f16>
    "memref.store"(%34, %35) : (f16, memref<f16>) -> ()
    %36 = "bufferization.to_tensor"(%35) <{restrict, writable}> : (memref<f16>) -> tensor<f16>
    "func.return"(%36) : (tensor<f16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>) -> (), sym_name = "in_order_prefix_sum"}> ({
  ^bb0(%arg21: memref<4xf16>):
    "affine.for"() <{lowerBoundMap = #map20, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map13}> ({
    ^bb0(%arg22: index):
      %29 = "affine.load"(%arg21, %arg22) <{map = #map11}> : (memref<4xf16>, index) -> f16
      %30 = "affine.load"(%arg21, %arg22) <{map = #map7}> : (memref<4xf16>, index) -> f16
      %31 = "arith.addf"(%29, %30) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "affine.store"(%31, %arg21, %arg22) <{map = #map7}> : (f16, memref<4xf16>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>) -> (), sym_name = "in_order_shift"}> ({
  ^bb0(%arg19: memref<4xf16>):
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg20: index):
      %27 = "affine.load"(%arg19, %arg20) <{map = #map12}> : (memref<4xf16>, index) -> f16
      %28 = "arith.addf"(%27, %27) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      "affine.store"(%28, %arg19, %arg20) <{map = #map7}> : (f16, memref<4xf16>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>) -> (), sym_name = "in_order_gauss_seidel"}> ({
  ^bb0(%arg16: memref<4xf16>):
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map9}> ({
    ^bb0(%arg17: index):
      "affine.for"() <{lowerBoundMap = #map20, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map10}> ({
      ^bb0(%arg18: index):
        %24 = "affine.load"(%arg16, %arg18) <{map = #map11}> : (memref<4xf16>, index) -> f16
        %25 = "affine.load"(%arg16, %arg18) <{map = #map12}> : (memref<4xf16>, index) -> f16
        %26 = "arith.addf"(%24, %25) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
        "affine.store"(%26, %arg16, %arg18) <{map = #map7}> : (f16, memref<4xf16>, index) -> ()
        "affine.yield"() : () -> ()
      }) : () -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<4xf16>, memref<4xf16>) -> index, sym_name = "in_order_compaction"}> ({
  ^bb0(%arg12: memref<4xf16>, %arg13: memref<4xf16>):
    %17 = "arith.constant"() <{value = 0 : index}> : () -> index
    %18 = "arith.constant"() <{value = 0.000000e+00 : f16}> : () -> f16
    %19 = "affine.for"(%17) <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 1>, step = 1 : index, upperBoundMap = #map13}> ({
    ^bb0(%arg14: index, %arg15: index):
      %20 = "affine.load"(%arg12, %arg14) <{map = #map7}> : (memref<4xf16>, index) -> f16
      %21 = "arith.cmpf"(%20, %18) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1
      "scf.if"(%21) ({
        "memref.store"(%20, %arg13, %arg15) : (f16, memref<4xf16>, index) -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      %22 = "arith.index_castui"(%21) : (i1) -> index
      %23 = "arith.addi"(%arg15, %22) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "affine.yield"(%23) : (index) -> ()
    }) : (index) -> index
    "func.return"(%19) : (index) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<3xindex>, memref<3xindex>, memref<3xf16>, memref<4xf16>, memref<2xf16>) -> (), sym_name = "in_order_sparse_product"}> ({
  ^bb0(%arg4: memref<3xindex>, %arg5: memref<3xindex>, %arg6: memref<3xf16>, %arg7: memref<4xf16>, %arg8: memref<2xf16>):
    %8 = "arith.constant"() <{value = 1 : index}> : () -> index
    %9 = "arith.constant"() <{value = 0.000000e+00 : f16}> : () -> f16
    "affine.for"() <{lowerBoundMap = #map8, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = #map9}> ({
    ^bb0(%arg9: index):
      %10 = "affine.load"(%arg4, %arg9) <{map = #map7}> : (memref<3xindex>, index) -> index
      %11 = "affine.load"(%arg4, %arg9) <{map = #map12}> : (memref<3xindex>, index) -> index
      %12 = "scf.for"(%10, %11, %8, %9) ({
      ^bb0(%arg10: index, %arg11: f16):
        %13 = "memref.load"(%arg5, %arg10) : (memref<3xindex>, index) -> index
        %14 = "memref.load"(%arg6, %arg10) : (memref<3xf16>, index) -> f16
        %15 = "memref.load"(%arg7, %13) : (memref<4xf16>, index) -> f16
        %16 = "math.fma"(%14, %15, %arg11) <{fastmath = #arith.fastmath<none>}> : (f16, f16, f16) -> f16
        "scf.yield"(%16) : (f16) -> ()
      }) : (index, index, index, f16) -> f16
      "affine.store"(%12, %arg8, %arg9) <{map = #map7}> : (f16, memref<2xf16>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf16>) -> tensor<i64>, sym_name = "in_order_argmax"}> ({
  ^bb0(%arg0: tensor<4xf16>):
    %0 = "arith.constant"() <{value = dense<0xFC00> : tensor<f16>}> : () -> tensor<f16>
    %1 = "arith.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %2:2 = "linalg.generic"(%arg0, %0, %1) <{indexing_maps = [#map7, #map21, #map21], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg1: f16, %arg2: f16, %arg3: i64):
      %3 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %4 = "arith.index_cast"(%3) : (index) -> i64
      %5 = "arith.maximumf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %6 = "arith.cmpf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1
      %7 = "arith.select"(%6, %4, %arg3) : (i1, i64, i64) -> i64
      "linalg.yield"(%5, %7) : (f16, i64) -> ()
    }) : (tensor<4xf16>, tensor<f16>, tensor<i64>) -> (tensor<f16>, tensor<i64>)
    "func.return"(%2#1) : (tensor<i64>) -> ()
  }) : () -> ()
}) : () -> ()

