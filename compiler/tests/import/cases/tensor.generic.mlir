"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<2xf16>) -> (tensor<2xf16>, tensor<2x1xf16>, tensor<2x3xf16>, tensor<2x3xf16>), sym_name = "slices"}> ({
  ^bb0(%arg9: tensor<2x3xf16>, %arg10: tensor<2xf16>):
    %43 = "arith.constant"() <{value = 0 : index}> : () -> index
    %44 = "arith.constant"() <{value = 1 : index}> : () -> index
    %45 = "arith.constant"() <{value = 7.000000e+00 : f16}> : () -> f16
    %46 = "tensor.extract_slice"(%arg9, %44) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 2>}> : (tensor<2x3xf16>, index) -> tensor<2xf16>
    %47 = "tensor.extract_slice"(%arg9, %44) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>, static_offsets = array<i64: 0, 1>, static_sizes = array<i64: 2, 1>, static_strides = array<i64: -9223372036854775808, 1>}> : (tensor<2x3xf16>, index) -> tensor<2x1xf16>
    %48 = "tensor.insert_slice"(%arg10, %arg9) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 0, 2>, static_sizes = array<i64: 2, 1>, static_strides = array<i64: 1, 1>}> : (tensor<2xf16>, tensor<2x3xf16>) -> tensor<2x3xf16>
    %49 = "tensor.insert"(%45, %arg9, %44, %43) : (f16, tensor<2x3xf16>, index, index) -> tensor<2x3xf16>
    "func.return"(%46, %47, %48, %49) : (tensor<2xf16>, tensor<2x1xf16>, tensor<2x3xf16>, tensor<2x3xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<2xf16>, f16) -> (tensor<?xf16>, tensor<2x4xf16>, tensor<3xf16>), sym_name = "joins"}> ({
  ^bb0(%arg5: tensor<2x3xf16>, %arg6: tensor<2xf16>, %arg7: f16):
    %37 = "arith.constant"() <{value = 2 : index}> : () -> index
    %38 = "tensor.pad"(%arg6, %37) <{nofold, operandSegmentSizes = array<i32: 1, 0, 1>, static_high = array<i64: -9223372036854775808>, static_low = array<i64: 1>}> ({
    ^bb0(%arg8: index):
      "tensor.yield"(%arg7) : (f16) -> ()
    }) : (tensor<2xf16>, index) -> tensor<?xf16>
    %39 = "tensor.expand_shape"(%arg6) <{reassociation = [[0, 1]], static_output_shape = array<i64: 2, 1>}> : (tensor<2xf16>) -> tensor<2x1xf16>
    %40 = "tensor.concat"(%39, %arg5) <{dim = 1 : i64}> : (tensor<2x1xf16>, tensor<2x3xf16>) -> tensor<2x4xf16>
    %41 = "tensor.empty"() : () -> tensor<3xf16>
    %42 = "tensor.insert_slice"(%arg6, %41) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 1>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (tensor<2xf16>, tensor<3xf16>) -> tensor<3xf16>
    "func.return"(%38, %40, %42) : (tensor<?xf16>, tensor<2x4xf16>, tensor<3xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf16>, tensor<2xi64>) -> (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<3xf16>), sym_name = "elements"}> ({
  ^bb0(%arg1: tensor<2x3xf16>, %arg2: tensor<2xi64>):
    %23 = "arith.constant"() <{value = 0 : index}> : () -> index
    %24 = "arith.constant"() <{value = 1 : index}> : () -> index
    %25 = "arith.constant"() <{value = 2 : index}> : () -> index
    %26 = "arith.constant"() <{value = 5.000000e-01 : f16}> : () -> f16
    %27 = "tensor.extract"(%arg1, %24, %25) : (tensor<2x3xf16>, index, index) -> f16
    %28 = "tensor.splat"(%27) : (f16) -> tensor<2xf16>
    %29 = "tensor.from_elements"(%26, %27) : (f16, f16) -> tensor<2xf16>
    %30 = "tensor.generate"() ({
    ^bb0(%arg4: index):
      %34 = "tensor.extract"(%arg2, %arg4) : (tensor<2xi64>, index) -> i64
      %35 = "arith.index_cast"(%34) : (i64) -> index
      %36 = "tensor.extract"(%arg1, %23, %35) : (tensor<2x3xf16>, index, index) -> f16
      "tensor.yield"(%36) : (f16) -> ()
    }) : () -> tensor<2xf16>
    %31 = "tensor.generate"() ({
    ^bb0(%arg3: index):
      %32 = "arith.subi"(%25, %arg3) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %33 = "tensor.extract"(%arg1, %24, %32) : (tensor<2x3xf16>, index, index) -> f16
      "tensor.yield"(%33) : (f16) -> ()
    }) : () -> tensor<3xf16>
    "func.return"(%28, %29, %30, %31) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<3xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<?xf16>) -> (tensor<2x3xf16>, tensor<?xf16>, tensor<?xf16>), sym_name = "dynamic"}> ({
  ^bb0(%arg0: tensor<?xf16>):
    %7 = "arith.constant"() <{value = 0 : index}> : () -> index
    %8 = "arith.constant"() <{value = 3 : index}> : () -> index
    %9 = "arith.constant"() <{value = 9223372036854775807 : index}> : () -> index
    %10 = "tensor.dim"(%arg0, %7) : (tensor<?xf16>, index) -> index
    %11 = "arith.minsi"(%9, %10) : (index, index) -> index
    %12 = "arith.divui"(%11, %8) : (index, index) -> index
    %13 = "arith.remsi"(%10, %8) : (index, index) -> index
    %14 = "arith.cmpi"(%13, %7) <{predicate = 0 : i64}> : (index, index) -> i1
    "cf.assert"(%14) <{msg = "not a multiple of 3"}> : (i1) -> ()
    %15 = "tensor.from_elements"(%12, %8) : (index, index) -> tensor<2xindex>
    %16 = "tensor.reshape"(%arg0, %15) : (tensor<?xf16>, tensor<2xindex>) -> tensor<?x?xf16>
    %17 = "tensor.cast"(%16) : (tensor<?x?xf16>) -> tensor<2x3xf16>
    %18 = "tensor.expand_shape"(%arg0, %12) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, 3>}> : (tensor<?xf16>, index) -> tensor<?x3xf16>
    %19 = "tensor.extract_slice"(%18, %12) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: -9223372036854775808, 1>, static_strides = array<i64: 1, 1>}> : (tensor<?x3xf16>, index) -> tensor<?xf16>
    %20 = "arith.index_cast"(%10) : (index) -> i64
    %21 = "arith.sitofp"(%20) : (i64) -> f16
    %22 = "tensor.splat"(%21, %8) : (f16, index) -> tensor<?xf16>
    "func.return"(%17, %19, %22) : (tensor<2x3xf16>, tensor<?xf16>, tensor<?xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf32>, tensor<3xi1>, tensor<2xi8>, tensor<2xbf16>), sym_name = "constants"}> ({
    %0 = "arith.constant"() <{value = dense<[9.997550e-02, 0xFC00]> : tensor<2xf16>}> : () -> tensor<2xf16>
    %1 = "arith.constant"() <{value = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf16>}> : () -> tensor<2xf16>
    %2 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<2xf16>}> : () -> tensor<2xf16>
    %3 = "arith.constant"() <{value = dense_resource<weights> : tensor<2xf32>}> : () -> tensor<2xf32>
    %4 = "arith.constant"() <{value = dense<[true, false, true]> : tensor<3xi1>}> : () -> tensor<3xi1>
    %5 = "arith.constant"() <{value = dense<[-1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
    %6 = "arith.constant"() <{value = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xbf16>}> : () -> tensor<2xbf16>
    "func.return"(%0, %1, %2, %3, %4, %5, %6) : (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>, tensor<2xf32>, tensor<3xi1>, tensor<2xi8>, tensor<2xbf16>) -> ()
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000C03F000000C0"
    }
  }
#-}

