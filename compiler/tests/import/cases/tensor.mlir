!V = tensor<2xf16>
!M = tensor<2x3xf16>

// RUN slices: 1 2 3 4 5 6 | 8 9 -> 4 6 | 2 5 | 1 2 8 4 5 9 | 1 2 3 7 5 6
func.func @slices(%m: !M, %v: !V) -> (!V, tensor<2x1xf16>, !M, !M) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7.0 : f16
  %0 = tensor.extract_slice %m[%c1, 0] [1, 2] [1, 2] : !M to !V
  %1 = tensor.extract_slice %m[0, 1] [2, 1] [%c1, 1] : !M to tensor<2x1xf16>
  %2 = tensor.insert_slice %v into %m[0, 2] [2, 1] [1, 1] : !V into !M
  %3 = tensor.insert %seven into %m[%c1, %c0] : !M
  return %0, %1, %2, %3 : !V, tensor<2x1xf16>, !M, !M
}

// RUN joins: 1 2 3 4 5 6 | 8 9 | -1 -> -1 8 9 -1 -1 | 8 1 2 3 9 4 5 6 | 0 8 9
func.func @joins(%m: !M, %v: !V, %s: f16) -> (tensor<?xf16>, tensor<2x4xf16>, tensor<3xf16>) {
  %c2 = arith.constant 2 : index
  %0 = tensor.pad %v nofold low[1] high[%c2] {
  ^bb0(%i: index):
    tensor.yield %s : f16
  } : !V to tensor<?xf16>
  %column = tensor.expand_shape %v [[0, 1]] output_shape [2, 1] : !V into tensor<2x1xf16>
  %1 = tensor.concat dim(1) %column, %m : (tensor<2x1xf16>, !M) -> tensor<2x4xf16>
  %e = tensor.empty() : tensor<3xf16>
  %2 = tensor.insert_slice %v into %e[1] [2] [1] : !V into tensor<3xf16>
  return %0, %1, %2 : tensor<?xf16>, tensor<2x4xf16>, tensor<3xf16>
}

// RUN elements: 1 2 3 4 5 6 | 2 0 -> 6 6 | 0.5 6 | 3 1 | 6 5 4
func.func @elements(%m: !M, %at: tensor<2xi64>) -> (!V, !V, !V, tensor<3xf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.constant 0.5 : f16
  %last = tensor.extract %m[%c1, %c2] : !M
  %0 = tensor.splat %last : !V
  %1 = tensor.from_elements %half, %last : !V
  %2 = tensor.generate {
  ^bb0(%i: index):
    %wanted = tensor.extract %at[%i] : tensor<2xi64>
    %j = arith.index_cast %wanted : i64 to index
    %x = tensor.extract %m[%c0, %j] : !M
    tensor.yield %x : f16
  } : !V
  %3 = tensor.generate {
  ^bb0(%i: index):
    %j = arith.subi %c2, %i : index
    %x = tensor.extract %m[%c1, %j] : !M
    tensor.yield %x : f16
  } : tensor<3xf16>
  return %0, %1, %2, %3 : !V, !V, !V, tensor<3xf16>
}

// RUN dynamic: 1 2 3 4 5 6 -> 1 2 3 4 5 6 | 1 4 | 6 6 6
func.func @dynamic(%x: tensor<?xf16>) -> (!M, tensor<?xf16>, tensor<?xf16>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %end = arith.constant 9223372036854775807 : index
  %size = tensor.dim %x, %c0 : tensor<?xf16>
  %clamped = arith.minsi %end, %size : index
  %rows = arith.divui %clamped, %c3 : index
  %rest = arith.remsi %size, %c3 : index
  %whole = arith.cmpi eq, %rest, %c0 : index
  cf.assert %whole, "not a multiple of 3"
  %shape = tensor.from_elements %rows, %c3 : tensor<2xindex>
  %any = tensor.reshape %x(%shape) : (tensor<?xf16>, tensor<2xindex>) -> tensor<?x?xf16>
  %0 = tensor.cast %any : tensor<?x?xf16> to !M
  %m = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 3] : tensor<?xf16> into tensor<?x3xf16>
  %1 = tensor.extract_slice %m[0, 0] [%rows, 1] [1, 1] : tensor<?x3xf16> to tensor<?xf16>
  %count = arith.index_cast %size : index to i64
  %number = arith.sitofp %count : i64 to f16
  %2 = tensor.splat %number[%c3] : tensor<?xf16>
  return %0, %1, %2 : !M, tensor<?xf16>, tensor<?xf16>
}

// RUN constants: -> 0.0999755859375 -inf | 1 -2 | 1 1 | 1.5 -2 | 1 0 1 | -1 2 | 1 -2
func.func @constants() -> (!V, !V, !V, tensor<2xf32>, tensor<3xi1>, tensor<2xi8>, tensor<2xbf16>) {
  %0 = arith.constant dense<[0.1, 0xFC00]> : !V
  %1 = arith.constant dense<"0x003C00c0"> : !V
  %2 = arith.constant dense<"0x003C"> : !V
  %3 = arith.constant dense_resource<weights> : tensor<2xf32>
  %4 = arith.constant dense<"0x05"> : tensor<3xi1>
  %5 = arith.constant dense<[255, 0x2]> : tensor<2xi8>
  %6 = arith.constant dense<"0x803F00C0"> : tensor<2xbf16>
  return %0, %1, %2, %3, %4, %5, %6 : !V, !V, !V, tensor<2xf32>, tensor<3xi1>, tensor<2xi8>, tensor<2xbf16>
}

{-# dialect_resources: { builtin: { weights: "0x040000000000C03F000000C0" } } #-}
