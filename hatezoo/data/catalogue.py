"""The files that hatezoo downloads, each pinned to a commit and a digest."""

from urllib.parse import quote

from hatezoo.data.cache import RemoteFile


def _github(repository: str, commit: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}"


DAVIDSON = RemoteFile(
    "davidson/labeled_data.csv",
    _github(
        "t-davidson/hate-speech-and-offensive-language",
        "cb50f7e9eb855a99abc51423bf40df0e26d6fe30",
        "data/labeled_data.csv",
    ),
    "fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281",
)
FOX_NEWS = RemoteFile(
    "fox-news/fox-news-comments.json",
    _github(
        "sjtuprog/fox-news-comments",
        "914b6bcdff380b16b6a11818e4760529fe23f2f3",
        "fox-news-comments.json",
    ),
    "059152e61f632f1e6671a68214d5618a21e6cf78f2512773e0421b9568aab8cf",
)
KAGGLE = RemoteFile(
    "kaggle/train_E6oV3lV.csv",
    _github(
        "dreamermahi/pythoncaproject",
        "910041a7145a8593cf9f0c97d60ed818212063ed",
        "train_E6oV3lV.csv",
    ),
    "2c81aacdcf1ba5b76e135617d93e58400eb3b0d9f78044ae39b100893f8df7a0",
)
# The blob id is that of the authors' file; the SHA-256, of a rebuilt copy with fewer rationales.
HATEXPLAIN_POSTS = RemoteFile(
    "hatexplain/dataset.json",
    _github(
        "hate-alert/HateXplain",
        "01d742279dac941981f53806154481c0e15ee686",
        "Data/dataset.json",
    ),
    "fb0d2e427026a1fa6419c2e5a4b0667377d82f4c6b3697fc2df6544cf99e857e",
    digests=("git:741bc082c38f4f8ee45cebdc868b3768e3901089",),
)
HATEXPLAIN_SPLITS = RemoteFile(
    "hatexplain/post_id_divisions.json",
    _github(
        "hate-alert/HateXplain",
        "01d742279dac941981f53806154481c0e15ee686",
        "Data/post_id_divisions.json",
    ),
    "c2fb0d89862e7897b11ea3e9380753f15a793482b4b70ad0532dfb1212212835",
)
WASEEM = RemoteFile(
    "waseem/twitter_parsed_dataset.csv",
    _github(
        "avikumart/Cyberbullying-Detection-NLP",
        "ece2a9f604a99b557cfff999a478fe873e2c10ad",
        "twitter_parsed_dataset.csv",
    ),
    "24967aaabf52745766fd206bd57f57321624301d8d7ca4bbde4d318781c0dfee",
)
WZ_LS = RemoteFile(
    "wz-ls/wz_new.pkl",
    _github(
        "Social-AI-Studio/DeepHate",
        "4068afda775b32e8c891d4fb8f39cf07ea4dbdc2",
        "split_data/wz_new.pkl",
    ),
    "7a06ff422b9c79eb672960d1da8a4659a69c2e74cb4f2536b758eb4a7d66567e",
)
TRAC_TRAIN = RemoteFile(
    "trac/agr_en_train.csv",
    _github(
        "kmi-linguistics/trac-1",
        "cc0ec40468e2bbe9549c30ee8d016424479cd9bf",
        "english/agr_en_train.csv",
    ),
    "3438d44fdc1df17fa9cf20bf0330f3e266483eb2a8c24d79631b5355a1143dac",
)
TRAC_DEV = RemoteFile(
    "trac/agr_en_dev.csv",
    _github(
        "kmi-linguistics/trac-1",
        "cc0ec40468e2bbe9549c30ee8d016424479cd9bf",
        "english/agr_en_dev.csv",
    ),
    "c1aa30260f227a08db31c5ba1a8ea182670f13b3cdf16b94941685a510a3364c",
)
_TRAC_TESTS = _github(
    "anasbinwaquar/Sentiment-Analysis",
    "8b07b825bf6513dd7e522562c348cfe825466b16",
    "Offens Hate Detection/Offens Hate Detection/trac-gold-set.tar.gz",
)
TRAC_FB = RemoteFile(
    "trac/agr_en_fb_gold.csv",
    _TRAC_TESTS,
    "923a4ddae9ecfdfe967419bf6d303113e9d19843e88eba66c51c0eafa4cbe1b2",
    member="agr_en_fb_gold.csv",
)
TRAC_SM = RemoteFile(
    "trac/agr_en_tw_gold.csv",
    _TRAC_TESTS,
    "759f12a60123c1e4a3c95b73fb3a7d87bf7ef87ce9f7557c9f865bf343929eed",
    member="agr_en_tw_gold.csv",
)
_ROETTGER = (
    "paul-rottger/efficient-low-resource-hate-detection",
    "3228efa0ab833906d052c096eafda2800ea7b47d",
)
DYNAHATE_TRAIN = RemoteFile(
    "dynahate/train_20000_rs1.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/dyn21_en/train/train_20000_rs1.csv"),
    "ed52397aa3a17b73c21fb91388bd338646c8e6183e515087834bdf924e045449",
)
DYNAHATE_DEV = RemoteFile(
    "dynahate/dev_500.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/dyn21_en/dev_500.csv"),
    "30e43a4e60578c7ec6f3f9a12c568a1c63b3bba7ecd119f0d43039fe2c1974bf",
)
DYNAHATE_TEST = RemoteFile(
    "dynahate/test_2000.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/dyn21_en/test_2000.csv"),
    "f45ab266dd3fc219a106dd29d04b8766212f133b92bfc802ea80054eba30b1e3",
)
MEASURING_TRAIN = RemoteFile(
    "measuring-hate-speech/train_20692.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/ken20_en/train_20692.csv"),
    "c57570f6c3adf62ac9ed7e26cff5bcd1ea2e56fbfac647dd102de10f764e810d",
)
MEASURING_DEV = RemoteFile(
    "measuring-hate-speech/dev_500.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/ken20_en/dev_500.csv"),
    "7f24be3a19943ca12b62540a89109a8c830d2915822113832d9f8fd218365e55",
)
MEASURING_TEST = RemoteFile(
    "measuring-hate-speech/test_2000.csv",
    _github(*_ROETTGER, "0_data/main/1_clean/ken20_en/test_2000.csv"),
    "f903b7b24535608e2b1201fdd9cd62da6b05fa1e8d9f6be47925fee7bf7017fd",
)
HATECHECK = RemoteFile(
    "hatecheck/test_suite_cases.csv",
    _github(
        "paul-rottger/hatecheck-data",
        "d84302298ceeb34f4b0dde2d8a1f4932c2caa612",
        "test_suite_cases.csv",
    ),
    "ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf",
)
SURGE = RemoteFile(
    "lexicons/profanity_en.csv",
    _github(
        "surge-ai/profanity",
        "77dabf36454fd9b0f85c777c2808d416bc41f797",
        "profanity_en.csv",
    ),
    "45214f1e4522a1c36cee7efa94440fce4188871db105abeb93d9dfe8c66feb6a",
)
HURTLEX = RemoteFile(
    "lexicons/hurtlex_EN.tsv",
    _github(
        "valeriobasile/hurtlex",
        "e8205fa73b533d802d8b7fb6f846abd4be69ea63",
        "lexica/EN/1.2/hurtlex_EN.tsv",
    ),
    "a734820a63c87994781d182692e6dc7ec262c402016971a7fa31946ced0d470c",
)
WARRINER = RemoteFile(
    "lexicons/Ratings_Warriner_et_al.csv",
    _github(
        "JULIELab/XANEW",
        "87a6d970161accd70f8856ae3d8795d54c89938e",
        "Ratings_Warriner_et_al.csv",
    ),
    "78ac8107c78e116bb96538fae4faa47281a155f5f8fe39f30bbc6ea3db05b446",
)
