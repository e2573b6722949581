!mod$ v1 sum:91b8dd0cdab714b1
!need$ fc1ab5ddb0e0d965 i iso_c_binding
module f7_module
contains
subroutine f7(n,m,ld,x,a,y,result)
integer(4)::n
integer(4)::m
integer(4)::ld
real(4),contiguous::x(0_8:)
real(4),contiguous::a(0_8:,0_8:)
real(4),contiguous::y(0_8:)
real(8)::result
end
subroutine enter_f7(values,arrays,result) bind(c)
use,intrinsic::iso_c_binding,only:c_ptr
integer(8)::values(1_8:*)
type(c_ptr)::arrays(1_8:*)
real(8)::result
end
end
