// The least that checking symbols can cost: it is handed the loaded files of a sound 64-bit program, maps them, and
// finds a definition of each undefined name. It searches for no library, checks no version and trusts every byte.
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { most_files = 512 };

struct File {
  const Elf64_Sym* symbols;
  const char* strings;
  const uint32_t* hash;  // DT_GNU_HASH
};

static const void* at_address(const char* bytes, uint64_t address) {
  const Elf64_Ehdr* header = (const void*)bytes;
  const Elf64_Phdr* segment = (const void*)(bytes + header->e_phoff);
  while (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz) ++segment;
  return bytes + segment->p_offset + (address - segment->p_vaddr);
}

static struct File map(const char* path) {
  const int descriptor = open(path, O_RDONLY);
  const char* bytes = mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  const Elf64_Ehdr* header = (const void*)bytes;
  const Elf64_Phdr* segment = (const void*)(bytes + header->e_phoff);
  while (segment->p_type != PT_DYNAMIC) ++segment;
  struct File file = {0};
  for (const Elf64_Dyn* tag = (const void*)(bytes + segment->p_offset); tag->d_tag != DT_NULL; ++tag) {
    if (tag->d_tag == DT_SYMTAB) file.symbols = at_address(bytes, tag->d_un.d_ptr);
    if (tag->d_tag == DT_STRTAB) file.strings = at_address(bytes, tag->d_un.d_ptr);
    if (tag->d_tag == DT_GNU_HASH) file.hash = at_address(bytes, tag->d_un.d_ptr);
  }
  return file;
}

static int defines(const struct File* file, const char* name, uint32_t hash) {
  if (!file->hash) return 0;
  const uint64_t* filter = (const void*)(file->hash + 4);
  const uint64_t word = filter[hash / 64 & (file->hash[2] - 1)];
  if ((word >> hash % 64 & word >> (hash >> file->hash[3]) % 64 & 1) == 0) return 0;
  const uint32_t* buckets = (const void*)(filter + file->hash[2]);
  for (uint32_t index = buckets[hash % file->hash[0]]; index != 0; ++index) {
    const uint32_t link = buckets[file->hash[0] + index - file->hash[1]];
    if ((link | 1) == (hash | 1) && strcmp(file->strings + file->symbols[index].st_name, name) == 0) return 1;
    if ((link & 1) != 0) break;
  }
  return 0;
}

int main(int count, char** paths) {
  static struct File files[most_files];
  const int map_only = count > 1 && strcmp(paths[1], "--map-only") == 0;
  paths += map_only;
  count -= 1 + map_only;
  if (count > most_files) return 2;
  for (int at = 0; at < count; ++at) files[at] = map(paths[at + 1]);
  if (map_only) return 0;
  int last = 0;
  for (const struct File* file = files; file < files + count; ++file) {
    for (uint32_t index = 1; file->hash && index < file->hash[1]; ++index) {
      const Elf64_Sym* symbol = &file->symbols[index];
      if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL) continue;
      const char* name = file->strings + symbol->st_name;
      uint32_t hash = 5381;
      for (const char* letter = name; *letter; ++letter) hash = hash * 33 + (unsigned char)*letter;
      if (defines(&files[last], name, hash)) continue;
      for (last = 0; !defines(&files[last], name, hash);)
        if (++last == count) return 1;
    }
  }
  return 0;
}
