// PyDial's ontologies and databases, which dialgym reads but does not contain.
#pragma once

#include "data/remote_files.hpp"

namespace dialgym::data {

inline constexpr RemoteFile pydial_files[]{
    {"CamHotels-dbase.db", "426c76a400b8f376193c054822463826fcf6003d600b423c037dceca650228ec"},
    {"CamHotels-rules.json", "6d4b9c0caa0fd5d4fdc9b8b4a6c371b9c6d446593273c5cd1051b18cf83a01ab"},
    {"CamRestaurants-dbase.db", "52a7508b3d2f5c50104da66a228a18b1a1f9b2a542a59c461e82838ee597a777"},
    {"CamRestaurants-rules.json", "f38672c5425f5c54e713e476fa53ed560230bfbddd4ca909c03dcd782da76f66"},
    {"Laptops11-dbase.db", "ffb3dd676b06176d0255c337e3cd0cc70536769bbbac3454a42443e49d2d5f06"},
    {"Laptops11-rules.json", "ffaf9f508504b4306a731ada7c2047ce21a15393eedc829a1b5661f24dfa716d"},
    {"Laptops6-dbase.db", "92783482b534e7fdff632c60f74cb3f16aba966ae5dd4319186c759d7ddb4b83"},
    {"Laptops6-rules.json", "ad135b6d931b82287f89d1cb55c1884f73cd6619f096da957a10a4dc5daf9f09"},
    {"SFHotels-dbase.db", "a6d82dcad2ff36ac1879fe6428f29e7fa89c5da0096b133d2a3ea9410ca0eb82"},
    {"SFHotels-rules.json", "9e02d20519cf59c95e5fc4f23886ca71f949c329fc9958359cb5959f5bbce292"},
    {"SFRestaurants-dbase.db", "a3fcad362801a19c03d06cff9378a7d6f9e2e19046bf775dd8276f341b470b0d"},
    {"SFRestaurants-rules.json", "ff6faf0ecffcbc5c2fb0baaa8dece19ae60cbcdd039c712b40ed5ad801c0d1b5"},
    {"TV-dbase.db", "ed1188475adf7e1c8f186352e765ee703a09809cda213fbd2ea80e52ef68bcc1"},
    {"TV-rules.json", "cdd8eb51ae03d81b24d74ba410a5968a1e715fb8890f6d5e091a4eba542c8932"},
};

// Pinned, because later commits change CamRestaurants.
inline constexpr std::string_view pydial_mirror_urls[]{
    "https://raw.githubusercontent.com/lgessler/pydial/4e2bf4abaa79cb4d5479f6be74c5143e86e33459/ontology/ontologies",
    "https://raw.githubusercontent.com/paulaWesselmann/testing_pydial/bf4fd0c99242e49d67895d92c6cfc3dc31084182/"
    "ontology/ontologies"};

inline constexpr Manifest pydial_manifest{"pydial", pydial_files, pydial_mirror_urls, megabyte};

}  // namespace dialgym::data
