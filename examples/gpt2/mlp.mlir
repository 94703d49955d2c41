// The MLP half of GPT-2's first block, on the embeddings of "Hello, world!":
//   y = x + c_proj(gelu(c_fc(ln_2(x))))
// The arguments are named as in the checkpoint, so that file provides all inputs:
//   hf download openai-community/gpt2 model.safetensors --local-dir gpt2
//   fimdram run examples/gpt2/mlp.mlir gpt2/model.safetensors
!narrow = tensor<4x768xf16>
!wide = tensor<4x3072xf16>
#each = affine_map<(token, i) -> (token, i)>
#row = affine_map<(token, i) -> (token)>
#column = affine_map<(token, i) -> (i)>

func.func @mlp(%wte.weight: tensor<50257x768xf16>, %wpe.weight: tensor<1024x768xf16>,
               %h.0.ln_2.weight: tensor<768xf16>, %h.0.ln_2.bias: tensor<768xf16>,
               %h.0.mlp.c_fc.weight: tensor<768x3072xf16>, %h.0.mlp.c_fc.bias: tensor<3072xf16>,
               %h.0.mlp.c_proj.weight: tensor<3072x768xf16>, %h.0.mlp.c_proj.bias: tensor<768xf16>)
    -> !narrow {
  %narrow = tensor.empty() : !narrow
  %wide = tensor.empty() : !wide

  // Embeddings.
  %tokens = arith.constant dense<[15496, 11, 995, 0]> : tensor<4xindex>
  %words = linalg.generic {indexing_maps = [#row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%tokens : tensor<4xindex>) outs(%narrow : !narrow) {
  ^bb0(%token: index, %out: f16):
    %i = linalg.index 1 : index
    %word = tensor.extract %wte.weight[%token, %i] : tensor<50257x768xf16>
    linalg.yield %word : f16
  } -> !narrow
  %places = tensor.extract_slice %wpe.weight[0, 0] [4, 768] [1, 1] : tensor<1024x768xf16> to !narrow
  %x = arith.addf %words, %places : !narrow

  // Layer norm.
  %zeros = arith.constant dense<0.0> : tensor<4xf16>
  %count = arith.constant dense<768.0> : tensor<4xf16>
  %epsilon = arith.constant dense<1.0e-05> : tensor<4xf16>
  %sum = linalg.reduce { arith.addf } ins(%x : !narrow) outs(%zeros : tensor<4xf16>) dimensions = [1]
  %mean = arith.divf %sum, %count : tensor<4xf16>
  %means = linalg.broadcast ins(%mean : tensor<4xf16>) outs(%narrow : !narrow) dimensions = [1]
  %centred = arith.subf %x, %means : !narrow
  %squares = arith.mulf %centred, %centred : !narrow
  %spread = linalg.reduce { arith.addf } ins(%squares : !narrow) outs(%zeros : tensor<4xf16>) dimensions = [1]
  %variance = arith.divf %spread, %count : tensor<4xf16>
  %padded = arith.addf %variance, %epsilon : tensor<4xf16>
  %inverse = math.rsqrt %padded : tensor<4xf16>
  %normal = linalg.generic {indexing_maps = [#each, #row, #column, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%centred, %inverse, %h.0.ln_2.weight, %h.0.ln_2.bias : !narrow, tensor<4xf16>, tensor<768xf16>, tensor<768xf16>)
      outs(%narrow : !narrow) {
  ^bb0(%value: f16, %factor: f16, %gain: f16, %bias: f16, %out: f16):
    %unit = arith.mulf %value, %factor : f16
    %scaled = arith.mulf %unit, %gain : f16
    %shifted = arith.addf %scaled, %bias : f16
    linalg.yield %shifted : f16
  } -> !narrow

  // The first layer.
  %bias1 = linalg.broadcast ins(%h.0.mlp.c_fc.bias : tensor<3072xf16>) outs(%wide : !wide) dimensions = [0]
  %h = linalg.matmul ins(%normal, %h.0.mlp.c_fc.weight : !narrow, tensor<768x3072xf16>) outs(%bias1 : !wide) -> !wide

  // GPT-2's GELU approximation: h/2 * (1 + tanh(sqrt(2/pi) * (h + 0.044715 h^3))).
  %active = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%h : !wide) outs(%wide : !wide) {
  ^bb0(%value: f16, %out: f16):
    %one = arith.constant 1.0 : f16
    %half = arith.constant 0.5 : f16
    %linear = arith.constant 0.7978846 : f16
    %cubic = arith.constant 0.0356774 : f16
    %square = arith.mulf %value, %value : f16
    %bend = arith.mulf %square, %cubic : f16
    %slope = arith.addf %bend, %linear : f16
    %inner = arith.mulf %slope, %value : f16
    %tanh = math.tanh %inner : f16
    %gate = arith.addf %tanh, %one : f16
    %halved = arith.mulf %value, %half : f16
    %gelu = arith.mulf %halved, %gate : f16
    linalg.yield %gelu : f16
  } -> !wide

  // The second layer, and the residual.
  %bias2 = linalg.broadcast ins(%h.0.mlp.c_proj.bias : tensor<768xf16>) outs(%narrow : !narrow) dimensions = [0]
  %change = linalg.matmul ins(%active, %h.0.mlp.c_proj.weight : !wide, tensor<3072x768xf16>) outs(%bias2 : !narrow) -> !narrow
  %y = arith.addf %x, %change : !narrow
  return %y : !narrow
}
