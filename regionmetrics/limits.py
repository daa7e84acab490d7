"""Sizes past which data is refused, or a reply is a miss. All are far above real use."""

MAX_TEXT = 4_000_000  # characters in one reply
MAX_COORDINATE = 1e12  # of a box read from a reply or an annotation
MAX_PIXELS = 2**27  # in one mask or image: four 8K frames
MAX_POLYGON_COORDINATE = 100_000
MAX_POLYGON_OUTLINE = 2_000_000  # pixels; pycocotools allocates for every step along an outline
MAX_POLYGON_POINTS = 100_000
MAX_CROSSINGS = 20_000  # of edges in polygon_iou, where their number can be the square of the points'
MAX_SELF_CROSSINGS = 1_000  # repair is much slower than intersection
MAX_NEARBY_EDGES = 2_000_000  # pairs of edges to be tested for crossing
MAX_SHAPES = 200  # in one ReasonSeg annotation; each is painted on a whole canvas
MAX_REGIONS = 2_000  # points, boxes or spans of one item, on either side
MAX_NESTING = 32  # levels of a list written in a cell
MAX_FILE_BYTES = 2**30  # after unpacking
MAX_SAMPLES = 1_024  # of one item; a vote among regions compares every pair
MAX_FRAMES = 100_000  # in one video: nearly an hour at 30 a second
MAX_MATCHED_OBJECTS = 50  # true ones in a video; each is compared with every predicted one
MAX_ARCHIVE_FILES = 200_000
MAX_REPORT_ITEMS = 200_000  # of all its runs; a browser holds them all
MAX_OPTIONS = 26
MAX_GROUPS = 5_000
MAX_FILE_LINES = 30_000_000
MAX_WORKBOOK_CELLS = 30_000_000  # blank ones included, and each row counting as at least ten
MAX_SHEET_COLUMNS = 1_000
FORMULA_SECONDS = 3  # for comparing two formulas
