// The sum is 131072, which overflows FP16 and needs the host's f32.
// input: 128
// expect: 128
// host: its operand may exceed the range of FP16
func.func @kernel(%value: f16) -> tensor<f16> {
  %start = arith.constant dense<0.0> : tensor<f32>
  %count = arith.constant dense<1024.0> : tensor<f32>
  %wide = arith.extf %value : f16 to f32
  %terms = tensor.splat %wide : tensor<1024xf32>
  %sum = linalg.reduce { arith.addf } ins(%terms : tensor<1024xf32>) outs(%start : tensor<f32>) dimensions = [0]
  %mean = arith.divf %sum, %count : tensor<f32>
  %narrow = arith.truncf %mean : tensor<f32> to tensor<f16>
  return %narrow : tensor<f16>
}
