#map = affine_map<(d0) -> (d0 mod 3)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<4xf16>, tensor<4xf16>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xf16>), sym_name = "comparisons"}> ({
  ^bb0(%arg6: tensor<4xf16>, %arg7: tensor<4xf16>):
    %31 = "arith.cmpf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xi1>
    %32 = "arith.cmpf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>, predicate = 10 : i64}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xi1>
    %33 = "arith.cmpf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>, predicate = 6 : i64}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xi1>
    %34 = "arith.cmpf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>, predicate = 14 : i64}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xi1>
    %35 = "arith.constant"() <{value = dense<true> : tensor<4xi1>}> : () -> tensor<4xi1>
    %36 = "arith.xori"(%34, %35) : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    %37 = "arith.select"(%31, %arg6, %arg7) : (tensor<4xi1>, tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
    "func.return"(%31, %32, %33, %34, %36, %37) : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32) -> f32, sym_name = "twice", sym_visibility = "private"}> ({
  ^bb0(%arg5: f32):
    %30 = "arith.addf"(%arg5, %arg5) <{fastmath = #arith.fastmath<fast>}> : (f32, f32) -> f32
    "func.return"(%30) : (f32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f16) -> (f16, f32), sym_name = "calls"}> ({
  ^bb0(%arg4: f16):
    %24 = "arith.extf"(%arg4) : (f16) -> f32
    %25 = "func.call"(%24) <{callee = @twice}> : (f32) -> f32
    %26 = "func.call"(%25) <{callee = @twice}> : (f32) -> f32
    %27 = "arith.truncf"(%26) <{roundingmode = 0 : i32}> : (f32) -> f16
    %28 = "arith.constant"() <{value = 2 : i64}> : () -> i64
    %29 = "math.fpowi"(%24, %28) <{fastmath = #arith.fastmath<none>}> : (f32, i64) -> f32
    "func.return"(%27, %29) : (f16, f32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xi8>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi1>), sym_name = "integers"}> ({
  ^bb0(%arg3: tensor<4xi8>):
    %14 = "arith.extsi"(%arg3) : (tensor<4xi8>) -> tensor<4xi32>
    %15 = "arith.constant"() <{value = dense<2> : tensor<4xi32>}> : () -> tensor<4xi32>
    %16 = "arith.constant"() <{value = dense<0> : tensor<4xi32>}> : () -> tensor<4xi32>
    %17 = "arith.divsi"(%14, %15) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %18 = "arith.floordivsi"(%14, %15) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %19 = "arith.remsi"(%14, %15) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %20 = "arith.extui"(%arg3) : (tensor<4xi8>) -> tensor<4xi32>
    %21 = "arith.cmpi"(%14, %16) <{predicate = 2 : i64}> : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %22 = "arith.extsi"(%21) : (tensor<4xi1>) -> tensor<4xi32>
    %23 = "arith.cmpi"(%14, %15) <{predicate = 6 : i64}> : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    "func.return"(%17, %18, %19, %20, %22, %23) : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi1>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (i8, i8, i8, index), sym_name = "constants_wrap"}> ({
    %6 = "arith.constant"() <{value = 100 : i8}> : () -> i8
    %7 = "arith.constant"() <{value = 2 : i8}> : () -> i8
    %8 = "arith.addi"(%6, %6) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
    %9 = "arith.constant"() <{value = -100 : i8}> : () -> i8
    %10 = "arith.divui"(%9, %7) : (i8, i8) -> i8
    %11 = "arith.andi"(%6, %9) : (i8, i8) -> i8
    %12 = "arith.constant"() <{value = -7 : index}> : () -> index
    %13 = "affine.apply"(%12) <{map = #map}> : (index) -> index
    "func.return"(%8, %10, %11, %13) : (i8, i8, i8, index) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf16>) -> tensor<i64>, sym_name = "count"}> ({
  ^bb0(%arg0: tensor<4xf16>):
    %0 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<4xf16>}> : () -> tensor<4xf16>
    %1 = "arith.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %2 = "arith.cmpf"(%arg0, %0) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xi1>
    %3 = "linalg.reduce"(%2, %1) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg1: i1, %arg2: i64):
      %4 = "arith.extui"(%arg1) : (i1) -> i64
      %5 = "arith.addi"(%4, %arg2) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "linalg.yield"(%5) : (i64) -> ()
    }) : (tensor<4xi1>, tensor<i64>) -> tensor<i64>
    "func.return"(%3) : (tensor<i64>) -> ()
  }) : () -> ()
}) : () -> ()

