// How the checked build finds memory that is unset, stale or gone. It is a part of the prelude.
// A call fills such memory with a mark. So references stay plain addresses, and records keep their layout.

constexpr unsigned char UNSET = 0xA5;  // a new row, and the rows in place of a local record
constexpr unsigned char STALE = 0xDB;  // a row that its list has dropped or moved

#if CHECKED
template <class T> void mark(T *rows, Int count, unsigned char byte) {
  __builtin_memset((void *)rows, byte, count * sizeof(T));
}

bool is_within(const void *address, const void *start, Int size) {
  return Int(start) <= Int(address) && Int(address) < Int(start) + size;
}

// The local records that are alive form a chain, from the newest.
struct Frame { Frame *older; void **words; Int size; bool is_referred_to; };

Frame *frame_of(Call &call, const void *address) {
  Frame *frame = call.locals;
  while (frame && !is_within(address, frame->words, frame->size)) frame = frame->older;
  return frame;
}

// As a local record ends, any field of an older one that still points into it becomes unset.
[[gnu::noinline]] void unset_referrers(Frame &ended) {
  for (Frame *frame = ended.older; frame; frame = frame->older)
    for (Int index = 0; index < frame->size / 8; index++)
      if (is_within(frame->words[index], ended.words, ended.size)) mark(frame->words + index, 1, UNSET);
}

template <class T> struct Local {
  T record;
  Frame frame;
  Call &call;
  Local(Call &c) : frame{c.locals, (void **)&record, sizeof(T)}, call(c) { call.locals = &frame; }
  ~Local() {
    if (frame.is_referred_to) unset_referrers(frame);
    call.locals = frame.older;
  }
};

// Only a local record may hold the address of another, since no other memory is searched.
[[gnu::noinline]] void note_address(Here here, const void *address, const void *place) {
  if (Frame *frame = frame_of(here.call, address)) frame->is_referred_to = true, here.check(frame_of(here.call, place), "ReferenceError");
}
template <class T> concept HoldsAddress = T::holds_address;
template <class T> void note_addresses(Here here, T value, const void *place) {
  if constexpr (requires { value.address; }) note_address(here, value.address, place);
  else if constexpr (requires { value.rows; }) note_address(here, value.rows, place);
  else if constexpr (HoldsAddress<T>) value.apply([&](auto... fields) { (note_addresses(here, fields, place), ...); });
}

// Python's memory is never marked, so there the same bytes are a value like any other.
// Being pure, this lets the compiler keep what it has already read and checked.
[[gnu::noinline, gnu::cold, gnu::pure]] bool is_own(Call &call, const void *place) {
  for (Block *block = call.heap; block; block = block->older)
    if (is_within(place, block + 1, block->size)) return true;
  return frame_of(call, place) || is_within(place, call.stack, call.used);
}

// A value is written whole, so its first word tells.
template <class T> INLINE void check_mark(Here here, const T &place, unsigned char byte, const char *error) {
  unsigned long long word = 0, marks = 0;
  constexpr int size = sizeof(T) < 8 ? sizeof(T) : 8;
  __builtin_memcpy(&word, &place, size), __builtin_memset(&marks, byte, size);
  here.check(word != marks || !is_own(here.call, &place), error);
}

// A record, or rows in place, are checked as their parts are read.
template <class T> INLINE void check_read(Here here, T &place) {
  if constexpr (!__is_base_of(Record, T) && !requires { T::is_in_place; })
    check_mark(here, place, STALE, "ReferenceError"), check_mark(here, place, UNSET, "UnboundLocalError");
  if constexpr (requires { place.address; }) here.check(place.address, "AttributeError");
}
// A field of a tuple that has been read. No address looks like a mark.
template <class T> INLINE void check_read(Here here, const T &field) {
  if constexpr (requires { field.rows; }) here.check(Int(field.rows) != Int(UNSET * 0x0101010101010101ULL), "UnboundLocalError");
}
INLINE void check_write(Here here, const auto &place, auto value) {
  check_mark(here, place, STALE, "ReferenceError");
  note_addresses(here, value, &place);
}

// Python compares and divides integers exactly, and never makes a float of one to store it.
INLINE void check_exact(Here here, Number auto x) {
  if constexpr (Same<decltype(x), Int>) here.check(Float(x) < 0x1p63 && Int(Float(x)) == x, OVERFLOW);
}
#else
template <class T> struct Local {
  T record;
  INLINE Local(Call &) {}
};
#define mark(...) void()
#define check_read(...) void()
#define check_write(...) void()
#define check_exact(...) void()
#endif
