#include "qfarm/experiment/farm/messages.hpp"

#include "qfarm/experiment/store/bytes.hpp"

namespace qfarm::farm {

bool Parcel::is_empty() const {
  return entries.empty() && unstarted.empty() && requests.empty() && failure.empty() &&
         !was_signalled && !is_last;
}

std::string Parcel::encode() const {
  std::string bytes;
  ByteWriter writer(bytes);
  writer.put(was_signalled);
  writer.put(is_last);
  writer.put_list(failure);
  writer.put_list(requests);
  writer.put_list(unstarted);
  writer.put_list(entries);
  return bytes;
}

Parcel Parcel::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  Parcel parcel;
  parcel.was_signalled = reader.get<bool>();
  parcel.is_last = reader.get<bool>();
  reader.get_list(parcel.failure);
  reader.get_list(parcel.requests);
  reader.get_list(parcel.unstarted);
  reader.get_list(parcel.entries);
  return parcel;
}

std::string Order::encode() const {
  std::string bytes;
  ByteWriter writer(bytes);
  writer.put(thread);
  writer.put_list(batch);
  return bytes;
}

Order Order::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  Order order;
  order.thread = reader.get<std::uint32_t>();
  reader.get_list(order.batch);
  return order;
}

}  // namespace qfarm::farm
