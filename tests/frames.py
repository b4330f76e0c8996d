"""A small synthetic corpus in Frames' format."""

JULY_1 = 1909094400000  # Of 2030, in milliseconds.


def make_leg(day):
    timestamp = {"year": 2030, "month": 7, "day": day, "hour": 9, "min": 5}
    return {"departure": timestamp, "arrival": timestamp | {"hour": 11}}


def make_package(city, day):
    return {
        "price": 1000.5 + day,
        "hotel": {
            "name": "Inn",
            "dst_city": city,
            "category": "3.5 star hotel",
            "gst_rating": 7.5,
            "amenities": ["FREE_WIFI"],
            "vicinity": [],
        },
        "trip": {"or_city": "Ashby", "seat": "ECONOMY", "leaving": make_leg(day), "returning": make_leg(day + 4)},
    }


def make_dialogue(user, city, rating):
    info = {"category": [{"val": "3.5", "negated": False}], "wifi": [{"val": True, "negated": False}]}
    info |= {"seat": [{"val": "economy", "negated": True}], "budget": [{"val": "-1", "negated": False}]}
    frames = {"active_frame": 1, "frames": [{"frame_id": 1, "info": info}]}
    inform = {"name": "inform", "args": [{"key": "dst_city", "val": city}, {"key": "budget"}]}
    reference = {"key": "ref", "val": [{"frame": 1, "annotations": [{"key": "seat", "val": None}]}]}
    search = {"START_TIME": str(JULY_1), "END_TIME": "NaN", "PRICE_MAX": "2000.00", "NUM_ADULTS": "2"}
    return {
        "user_id": user,
        "labels": {"userSurveyRating": rating},
        "turns": [
            {"author": "user", "labels": {"acts": [inform], **frames}},
            {
                "author": "wizard",
                "labels": {"acts": [{"name": "offer", "args": [reference]}], **frames},
                "db": {"search": [search], "result": [[make_package(city, 1), make_package(city, 2)]]},
            },
            {"author": "user", "labels": {"acts": [], **frames}},
        ],
    }


def make_synthetic_corpus():
    return [
        make_dialogue("u1", "Birchby", 4),
        make_dialogue("u2", "Birchby", None),
        make_dialogue("u3", "Cédar\tBay", 5),
    ]
