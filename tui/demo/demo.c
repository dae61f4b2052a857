// A shop's order book, for a runtime whose collector moves objects. GC marks the pointers that it manages.
#define GC __attribute__((address_space(1)))

typedef struct Order {
  struct Order GC *next;
  long price;
  long count;
} Order;

void GC *gc_alloc(long size);
void audit(long GC *field);
void read_number(long *into);
void print_total(long total);

static long discounted(long price, long count) {
  if (count >= 10)
    return price * count * 9 / 10;
  return price * count;
}

__attribute__((noinline)) long total(Order GC *order) {
  long sum = 0;
  for (; order; order = order->next)
    sum += discounted(order->price, order->count);
  return sum;
}

static Order GC *add_order(Order GC *book, long price, long count) {
  Order GC *order = gc_alloc(sizeof(Order));
  order->next = book;
  order->price = price;
  order->count = count;
  return order;
}

long checkout(Order GC *book, long lines) {
  long count;
  for (long line = 0; line < lines; line++) {
    read_number(&count);
    book = add_order(book, 250, count);
    long GC *price = &book->price;
    audit(price);
    *price = discounted(*price, count);
  }
  return total(book);
}

int main(void) {
  print_total(checkout(0, 3));
  return 0;
}
