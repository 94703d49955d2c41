// One iteration of conjugate gradients for A x = b, where A is the five-point Laplacian of a
// 64x64 grid with zeros beyond its edges. The solution %x, the residual %r and the direction %p
// are updated in place. The two divisions run on the host.
!vector = memref<64x64xf16>

func.func private @dot(%a: !vector, %b: !vector) -> f16 {
  %zero = arith.constant 0.0 : f16
  %total = affine.for %i = 0 to 64 iter_args(%rows = %zero) -> (f16) {
    %row = affine.for %j = 0 to 64 iter_args(%sofar = %rows) -> (f16) {
      %x = affine.load %a[%i, %j] : !vector
      %y = affine.load %b[%i, %j] : !vector
      %term = arith.mulf %x, %y : f16
      %sum = arith.addf %sofar, %term : f16
      affine.yield %sum : f16
    }
    affine.yield %row : f16
  }
  return %total : f16
}

// out = a + factor * b
func.func private @add_scaled(%a: !vector, %factor: f16, %b: !vector, %out: !vector) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %x = affine.load %a[%i, %j] : !vector
      %y = affine.load %b[%i, %j] : !vector
      %step = arith.mulf %y, %factor : f16
      %sum = arith.addf %x, %step : f16
      affine.store %sum, %out[%i, %j] : !vector
    }
  }
  return
}

func.func @iteration(%x: !vector, %r: !vector, %p: !vector) {
  %zero = arith.constant 0.0 : f16
  %four = arith.constant 4.0 : f16
  %halo = memref.alloc() : memref<66x66xf16>
  linalg.fill ins(%zero : f16) outs(%halo : memref<66x66xf16>)
  %inside = memref.subview %halo[1, 1] [64, 64] [1, 1]
      : memref<66x66xf16> to memref<64x64xf16, strided<[66, 1], offset: 67>>
  memref.copy %p, %inside : !vector to memref<64x64xf16, strided<[66, 1], offset: 67>>

  %ap = memref.alloc() : !vector
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %centre = affine.load %halo[%i + 1, %j + 1] : memref<66x66xf16>
      %north = affine.load %halo[%i, %j + 1] : memref<66x66xf16>
      %south = affine.load %halo[%i + 2, %j + 1] : memref<66x66xf16>
      %west = affine.load %halo[%i + 1, %j] : memref<66x66xf16>
      %east = affine.load %halo[%i + 1, %j + 2] : memref<66x66xf16>
      %0 = arith.addf %north, %south : f16
      %1 = arith.addf %0, %west : f16
      %2 = arith.addf %1, %east : f16
      %3 = arith.mulf %centre, %four : f16
      %4 = arith.subf %3, %2 : f16
      affine.store %4, %ap[%i, %j] : !vector
    }
  }

  %old_norm = func.call @dot(%r, %r) : (!vector, !vector) -> f16
  %curvature = func.call @dot(%p, %ap) : (!vector, !vector) -> f16
  %alpha = arith.divf %old_norm, %curvature : f16
  %minus_alpha = arith.negf %alpha : f16
  func.call @add_scaled(%x, %alpha, %p, %x) : (!vector, f16, !vector, !vector) -> ()
  func.call @add_scaled(%r, %minus_alpha, %ap, %r) : (!vector, f16, !vector, !vector) -> ()
  %new_norm = func.call @dot(%r, %r) : (!vector, !vector) -> f16
  %beta = arith.divf %new_norm, %old_norm : f16
  func.call @add_scaled(%r, %beta, %p, %p) : (!vector, f16, !vector, !vector) -> ()
  memref.dealloc %halo : memref<66x66xf16>
  memref.dealloc %ap : !vector
  return
}
