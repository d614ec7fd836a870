use half::f16;
use hopscotch_search::Vectors;

fn npy(kind: &str, by_column: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{kind}', 'fortran_order': {by_column}, 'shape': ({shape}), }}  \n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn halves_and_singles_are_read_and_normalised() {
    let values = [3.0_f32, 4.0, 0.0, -2.0];
    let halves =
        npy("<f2", "False", "2, 2", values.map(|x| f16::from_f32(x).to_le_bytes()).as_flattened());
    let singles = npy("<f4", "False", "2, 2", values.map(f32::to_le_bytes).as_flattened());
    for file in [halves, singles] {
        let vectors = Vectors::from_npy("v.npy", &file).unwrap();
        assert_eq!(
            (vectors.rows(), vectors.values()),
            (2, &[0.6, 0.8, 0.0, -1.0].map(f16::from_f32)[..])
        );
        assert!((0..file.len()).all(|length| Vectors::from_npy("v.npy", &file[..length]).is_err()));
    }
}

#[test]
fn other_arrays_are_refused_with_the_reason() {
    for (file, complaint) in [
        (npy("<f8", "False", "1, 1", &[1; 8]), "<f8"),
        (npy("<f2", "True", "2, 2", &[1; 8]), "by column"),
        (npy("<f2", "False", "4,", &[1; 8]), "shape is (4,)"),
        (npy("<f2", "False", "18446744073709551615, 9", &[1; 8]), "truncated"),
        (npy("<f2", "False", "9, 0", &[]), "wide"),
        (npy("<f2", "False", "1, 4", &[0; 8]), "vector 0 is zero"),
        (npy("<f2", "False", "1, 4", &[0xff; 8]), "not finite"),
    ] {
        let message = Vectors::from_npy("v.npy", &file).unwrap_err().to_string();
        assert!(message.starts_with("v.npy: ") && message.contains(complaint), "{message}");
    }
}
