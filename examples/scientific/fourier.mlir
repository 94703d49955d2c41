// The 64-point discrete Fourier transform of 32 complex signals, as four real matrix products.
// The first nest depends on no input, so the compiler computes its tables.
!signals = memref<32x64xf16>
!table = memref<64x64xf16>

func.func @fourier(%re: !signals, %im: !signals, %out_re: !signals, %out_im: !signals) {
  %zero = arith.constant 0.0 : f16
  %step = arith.constant -0.098174770 : f32
  %cosines = memref.alloc() : !table
  %sines = memref.alloc() : !table
  affine.for %k = 0 to 64 {
    affine.for %n = 0 to 64 {
      %steps = arith.muli %k, %n : index
      %whole = arith.index_cast %steps : index to i32
      %real = arith.sitofp %whole : i32 to f32
      %angle = arith.mulf %real, %step : f32
      %cosine = math.cos %angle : f32
      %sine = math.sin %angle : f32
      %c = arith.truncf %cosine : f32 to f16
      %s = arith.truncf %sine : f32 to f16
      affine.store %c, %cosines[%k, %n] : !table
      affine.store %s, %sines[%k, %n] : !table
    }
  }
  affine.for %signal = 0 to 32 {
    affine.for %k = 0 to 64 {
      %sum:2 = affine.for %n = 0 to 64 iter_args(%x = %zero, %y = %zero) -> (f16, f16) {
        %a = affine.load %re[%signal, %n] : !signals
        %b = affine.load %im[%signal, %n] : !signals
        %c = affine.load %cosines[%k, %n] : !table
        %s = affine.load %sines[%k, %n] : !table
        %ac = arith.mulf %a, %c : f16
        %bs = arith.mulf %b, %s : f16
        %as = arith.mulf %a, %s : f16
        %bc = arith.mulf %b, %c : f16
        %x1 = arith.addf %x, %ac : f16
        %x2 = arith.subf %x1, %bs : f16
        %y1 = arith.addf %y, %as : f16
        %y2 = arith.addf %y1, %bc : f16
        affine.yield %x2, %y2 : f16, f16
      }
      affine.store %sum#0, %out_re[%signal, %k] : !signals
      affine.store %sum#1, %out_im[%signal, %k] : !signals
    }
  }
  memref.dealloc %cosines : !table
  memref.dealloc %sines : !table
  return
}
