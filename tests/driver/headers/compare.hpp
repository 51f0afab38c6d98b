// Rust's types, and what it takes for one of ours to agree with one of a header's. Constness is
// left out, since it makes no difference to a call.
#include <cstddef>
#include <cstdint>
#include <type_traits>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using usize = size_t;
using isize = ptrdiff_t;
using c_char = char;
using c_int = int;
using c_uint = unsigned;
using c_void = void;
using Code = int32_t;
using Handle = void *;
template <class T, size_t count> using Array = T[count];

// A vendor's file sets this for each structure whose layout it has checked.
template <class Ours, class Theirs> constexpr bool stands_for = std::is_same_v<Ours, Theirs>;

template <class Ours, class Theirs> constexpr bool agree() {
    using namespace std;
    constexpr bool is_byte = is_same_v<Theirs, char> || is_same_v<Theirs, u8>;
    if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>)
        return agree<remove_pointer_t<Ours>, remove_cv_t<remove_pointer_t<Theirs>>>();
    else if constexpr (is_void_v<Ours>)
        return !is_scalar_v<Theirs> || is_byte;
    else if constexpr (is_same_v<Ours, u8>)
        return is_void_v<Theirs> || is_byte;
    else if constexpr (is_integral_v<Ours> && is_enum_v<Theirs>)
        return sizeof(Ours) == sizeof(Theirs);
    else
        return stands_for<Ours, Theirs>;
}

template <class Ours, class Theirs> struct Signature;
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
struct Signature<OurResult(Ours...), TheirResult(Theirs...)> {
    static constexpr bool agrees = [] {
        if constexpr (sizeof...(Ours) == sizeof...(Theirs))
            return agree<OurResult, TheirResult>() && (agree<Ours, Theirs>() && ...);
        else
            return false;
    }();
};

#define SAME_FIELD(Ours, ours, Theirs, theirs) \
    static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs))
