// What all the objects that can be a node's parameter have in common.
#pragma once

#include <map>

#include "base/arithmetic.h"
#include "openvx/objects/form.h"
#include "openvx/objects/patch.h"

namespace keener::vx {

/// Ties virtual objects to their graph, which opens it while it is verified or run.
struct Scope {
  std::atomic<bool> is_open = false;
};

/// Where an object is to be made. With a scope, it is virtual.
struct Home {
  Context& context;
  std::shared_ptr<Scope> scope;
};

class Data;

/// A part of an object that is no view and no container.
struct Region {
  const Data* root = nullptr;
  /// Empty for all of it.
  std::vector<Range> box;

  /// For two of one root.
  [[nodiscard]] bool overlaps(const Region& other) const;
};

class Data : public Reference {
 public:
  Data(const Home& home, const Form& form);

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] Home home() const { return {context(), scope_}; }
  [[nodiscard]] bool is_virtual() const { return scope_ != nullptr; }
  [[nodiscard]] bool is_read_only() const { return is_read_only_; }

  /// Checks the form, and makes room for the data. A virtual object's form may still have gaps.
  void start();
  /// Fills a virtual object's gaps, and refuses any disagreement.
  void conform(const Form& wanted);
  /// Back to the form that it was declared with, since the graph may have changed.
  void forget_inferred();
  /// For a view that was made before its root had a format.
  virtual void catch_up_with_root() {}

  /// A container's levels, items or slots.
  [[nodiscard]] const std::vector<std::shared_ptr<Data>>& items() const { return items_; }
  /// Null unless it is an item.
  [[nodiscard]] std::shared_ptr<Data> container() const { return container_.lock(); }
  /// What a node touches when it touches this.
  [[nodiscard]] std::vector<Region> regions() const;
  [[nodiscard]] std::vector<std::shared_ptr<Block>> blocks() const;

  /// A kernel's access to an object that is one dense run of items.
  template <typename T>
  [[nodiscard]] std::span<const T> read() const {
    return items_as<const T>(VX_READ_ONLY);
  }
  template <typename T>
  [[nodiscard]] std::span<T> write() {
    return items_as<T>(VX_READ_AND_WRITE);
  }

  // The application's access.

  void require_access(vx_enum usage) const;
  [[nodiscard]] Patch whole() const;
  void copy(const Patch& patch, void* user, std::span<const vx_size> user_strides, vx_enum usage,
            vx_enum memory_type) const;
  /// Where the application wants to hear of a mapping.
  struct Mapped {
    vx_map_id* id;
    /// For a pointer or a cl_mem.
    void** address;
  };
  void map(const Patch& patch, vx_enum usage, vx_enum memory_type, Mapped mapped);
  void unmap(vx_map_id id);

  void query(const Query& query) override;

 protected:
  /// Refuses a complete form that is not valid, and otherwise makes the blocks or items for it.
  virtual void lay_out() = 0;
  void make_block(vx_size count, vx_size item_bytes);
  void add_item(std::shared_ptr<Data> item);
  [[nodiscard]] const Form& declared() const { return declared_; }
  /// For what is to have a view.
  void require_declared() const;
  [[nodiscard]] bool is_mapped();
  /// Shares the parent's data and rights.
  void become_view_of(Data& parent, std::vector<Range> box);

  Form form_;
  /// An image has one for each plane.
  std::vector<std::shared_ptr<Block>> blocks_;
  std::vector<std::shared_ptr<Data>> items_;
  /// For a view: what it shows a part of, which is itself no view.
  std::shared_ptr<Data> root_;
  std::vector<Range> box_;
  bool is_read_only_ = false;

 private:
  template <typename T>
  [[nodiscard]] std::span<T> items_as(vx_enum usage) const {
    Block& block = *blocks_.front();
    return {reinterpret_cast<T*>(block.host(usage)), block.size() / sizeof(T)};
  }

  Form declared_;
  std::shared_ptr<Scope> scope_;
  std::weak_ptr<Data> container_;
  std::mutex mutex_;
  std::map<vx_map_id, Mapping> mappings_;
  vx_map_id last_mapping_ = 0;
};

template <typename T>
std::shared_ptr<T> make(const Home& home, const Form& form) {
  auto made = std::make_shared<T>(home, form);
  made->start();
  return made;
}

}  // namespace keener::vx
