// One forward-backward step of the rotating shallow-water equations on a periodic, staggered
// 96x96 grid. %h is the surface above a depth of 2, and %u and %v are the velocities on the cells'
// west and south faces. All three are updated in place.
!field = memref<96x96xf16>

func.func @shallow_water(%h: !field, %u: !field, %v: !field) {
  %depth = arith.constant 2.0 : f16
  // Each multiplied by the time step: 1 / spacing, gravity / spacing, and the Coriolis parameter.
  %courant = arith.constant 0.05 : f16
  %gravity = arith.constant 0.49 : f16
  %coriolis = arith.constant 0.01 : f16
  %east_flux = memref.alloc() : !field
  %north_flux = memref.alloc() : !field

  affine.for %y = 0 to 96 {
    affine.for %x = 0 to 96 {
      %here = affine.load %h[%y, %x] : !field
      %west = affine.load %h[%y, (%x - 1) mod 96] : !field
      %south = affine.load %h[(%y - 1) mod 96, %x] : !field
      %u0 = affine.load %u[%y, %x] : !field
      %v0 = affine.load %v[%y, %x] : !field
      %fall_x = arith.subf %west, %here : f16
      %fall_y = arith.subf %south, %here : f16
      %push_x = arith.mulf %fall_x, %gravity : f16
      %push_y = arith.mulf %fall_y, %gravity : f16
      %turn_x = arith.mulf %v0, %coriolis : f16
      %turn_y = arith.mulf %u0, %coriolis : f16
      %du = arith.addf %push_x, %turn_x : f16
      %dv = arith.subf %push_y, %turn_y : f16
      %u1 = arith.addf %u0, %du : f16
      %v1 = arith.addf %v0, %dv : f16
      affine.store %u1, %u[%y, %x] : !field
      affine.store %v1, %v[%y, %x] : !field
      %column = arith.addf %here, %depth : f16
      %flux_x = arith.mulf %column, %u1 : f16
      %flux_y = arith.mulf %column, %v1 : f16
      affine.store %flux_x, %east_flux[%y, %x] : !field
      affine.store %flux_y, %north_flux[%y, %x] : !field
    }
  }
  affine.for %y = 0 to 96 {
    affine.for %x = 0 to 96 {
      %in_x = affine.load %east_flux[%y, %x] : !field
      %out_x = affine.load %east_flux[%y, (%x + 1) mod 96] : !field
      %in_y = affine.load %north_flux[%y, %x] : !field
      %out_y = affine.load %north_flux[(%y + 1) mod 96, %x] : !field
      %h0 = affine.load %h[%y, %x] : !field
      %net_x = arith.subf %in_x, %out_x : f16
      %net_y = arith.subf %in_y, %out_y : f16
      %net = arith.addf %net_x, %net_y : f16
      %rise = arith.mulf %net, %courant : f16
      %h1 = arith.addf %h0, %rise : f16
      affine.store %h1, %h[%y, %x] : !field
    }
  }
  memref.dealloc %east_flux : !field
  memref.dealloc %north_flux : !field
  return
}
