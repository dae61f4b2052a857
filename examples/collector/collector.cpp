// A copying collector for x86-64 Linux that finds its roots through LLVM's stack maps.
//
// It is as hostile as a collector can be: at every safepoint it moves every object to memory that was never used
// before, and fills the old space with poison. A pointer that missed one relocation is then useless at once.

#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unordered_map>
#include <utility>
#include <vector>

// Local in the object that llc writes; `objcopy --globalize-symbol` exports it.
extern "C" const char __LLVM_StackMaps[];
extern "C" void program();

namespace {

[[noreturn]] void fail(const char *message) {
  std::fprintf(stderr, "collector: %s\n", message);
  std::exit(1);
}

// ---- The stack map, version 3 ----

struct Location {
  enum Kind : uint8_t { Register = 1, Direct, Indirect, Constant, ConstantIndex } kind;
  uint8_t reserved;
  uint16_t size;
  uint16_t dwarf_register;
  uint16_t padding;
  int32_t offset;
};

struct CallSite {
  uint64_t frame_size;
  const Location *roots, *end;
};

std::unordered_map<uintptr_t, CallSite> call_sites; // By return address.

struct Reader {
  const char *at;

  template <class T> const T *take(size_t count = 1) {
    return reinterpret_cast<const T *>(std::exchange(at, at + count * sizeof(T)));
  }
  void align() { at += -reinterpret_cast<uintptr_t>(at) & 7; }
};

void read_stack_map() {
  struct Header { uint8_t version, reserved[3]; uint32_t functions, constants, records; };
  struct Function { uint64_t address, frame_size, records; };
  struct Record { uint64_t id; uint32_t offset; uint16_t flags, locations; };

  Reader reader{__LLVM_StackMaps};
  const Header &header = *reader.take<Header>();
  if (header.version != 3) fail("unknown stack map version");
  const Function *functions = reader.take<Function>(header.functions);
  reader.take<uint64_t>(header.constants);
  for (const Function *function = functions; function < functions + header.functions; ++function) {
    for (uint64_t index = 0; index < function->records; ++index) {
      const Record &record = *reader.take<Record>();
      const Location *locations = reader.take<Location>(record.locations);
      reader.align();
      reader.take<uint32_t>(reader.take<uint16_t>(2)[1]); // Live-out registers.
      reader.align();
      // The convention, the flags and the number of deopt values come first, and then those values.
      const Location *roots = locations + 3 + locations[2].offset;
      call_sites[function->address + record.offset] = {function->frame_size, roots, locations + record.locations};
    }
  }
}

// ---- The heap ----

// Comes just before an object, whose pointer fields are its first words.
struct Object {
  uint32_t magic;
  uint16_t pointers, words;
  char *moved_to;

  char *body() { return reinterpret_cast<char *>(this + 1); }
};

constexpr uint32_t MAGIC = 0x0b1ec7ed;
constexpr size_t SPACE_SIZE = 1 << 20;
constexpr int POISON = 0xdb;

struct Space {
  char *start = nullptr, *top = nullptr;

  static Space fresh() {
    void *memory = mmap(nullptr, SPACE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fail("out of address space");
    return {static_cast<char *>(memory), static_cast<char *>(memory)};
  }

  // A random gap keeps objects from moving in step, which would hide a pointer relocated against the wrong base.
  Object *place(uint16_t pointers, uint16_t words) {
    auto *object = reinterpret_cast<Object *>(top + 8 * (std::rand() % 8));
    top = object->body() + 8 * words;
    if (top > start + SPACE_SIZE) fail("out of memory");
    *object = {MAGIC, pointers, words, nullptr};
    return object;
  }
};

Space space;

struct Collection {
  Space from = std::exchange(space, Space::fresh());
  std::vector<Object *> unscanned;

  char *move(char *base) {
    if (!base) return nullptr;
    Object *old = reinterpret_cast<Object *>(base) - 1;
    if (base < from.start + sizeof(Object) || base > from.top) fail("a root or field holds a stale pointer");
    if (old->magic != MAGIC) fail("a base pointer is not the start of an object");
    if (!old->moved_to) {
      unscanned.push_back(space.place(old->pointers, old->words));
      old->moved_to = static_cast<char *>(std::memcpy(unscanned.back()->body(), base, 8 * old->words));
    }
    return old->moved_to;
  }

  // `stack` is the frame's stack pointer at the call.
  void update_frame(const CallSite &site, char *stack) {
    auto slot = [&](const Location &location) {
      constexpr uint16_t RSP = 7;
      if (location.dwarf_register != RSP) fail("a frame is not addressed from the stack pointer");
      return reinterpret_cast<char **>(stack + location.offset);
    };
    // One slot may be the base of several pairs, so nothing is written until all has been read.
    std::vector<std::pair<char **, char *>> updates;
    for (const Location *root = site.roots; root < site.end;) {
      if (root->kind == Location::Direct) { // A stack slot that `gc-live` lists.
        updates.emplace_back(slot(*root), move(*slot(*root)));
        root += 1;
        continue;
      }
      const Location &base = root[0], &derived = root[1];
      root += 2;
      if (base.kind != Location::Indirect || derived.kind != Location::Indirect) continue; // A constant.
      for (int lane = 0; lane < derived.size / 8; ++lane) {
        char *old_base = slot(base)[lane], *new_base = move(old_base);
        updates.emplace_back(slot(base) + lane, new_base);
        updates.emplace_back(slot(derived) + lane, new_base + (slot(derived)[lane] - old_base));
      }
    }
    for (auto [where, pointer] : updates) *where = pointer;
  }
};

// `frame` is that of the runtime function that the program called. The walk ends at the first frame without a map.
void collect(void *frame) {
  Collection collection;
  char *return_slot = static_cast<char *>(frame) + 8;
  for (;;) {
    auto site = call_sites.find(*reinterpret_cast<uintptr_t *>(return_slot));
    if (site == call_sites.end()) break;
    collection.update_frame(site->second, return_slot + 8);
    return_slot += 8 + site->second.frame_size;
  }
  while (!collection.unscanned.empty()) {
    Object *object = collection.unscanned.back();
    collection.unscanned.pop_back();
    auto **fields = reinterpret_cast<char **>(object->body());
    for (int field = 0; field < object->pointers; ++field) fields[field] = collection.move(fields[field]);
  }
  std::memset(collection.from.start, POISON, collection.from.top - collection.from.start);
}

} // namespace

// ---- What programs call ----

extern "C" {

// A zeroed object of `pointers` managed fields followed by `numbers` 64-bit ones.
char *allocate(uint32_t pointers, uint32_t numbers) {
  collect(__builtin_frame_address(0));
  return space.place(pointers, pointers + numbers)->body();
}

void safepoint() { collect(__builtin_frame_address(0)); }

// Collects, then throws `code` as a C++ `long`.
void collect_and_throw(long code) {
  collect(__builtin_frame_address(0));
  throw code;
}

// A leaf: it never collects.
void print(long number) { std::printf("%ld\n", number); }
}

int main() {
  read_stack_map();
  space = Space::fresh();
  program();
}
